// find/ goes from the paths that the user named to pairs of a model and a certificate.
// inventory.cpp lists what is there, with identify.cpp to tell what each file is, and policies.cpp
// and staging.cpp to tell which count. pairing.cpp makes the pairs.
// Pairing decides only what is compared, so a wrong pair can fail and never hold.
// Start here.
#pragma once

#include "certifier/check/find/policies.hpp"
#include "certifier/check/find/staging.hpp"
#include "certifier/claims/cache.hpp"
#include "certifier/json/syntax.hpp"

namespace wai::certifier {

struct FoundModel {
  FoundFile where{};  // of the graph, the set.json or the index
  FileKind kind = FileKind::whg1;
  std::string subject{};
  std::optional<Refusal> refusal{};
  File file{};  // with no blob unless it was read already

  // Of a set.json or an entry of an index.
  std::optional<json::Value> entry{};
  std::string pointer{};  // of `entry`
  Manifest manifest{};    // as far as it could be read
  std::optional<ListedSet> listed{};

  bool is_given = false;  // by --set
  std::optional<Recomputed> recomputed{};
  std::vector<Path> external{};  // the further files of a foreign model, once it is recomputed

  // The file beside it that is its certificate by name, if there is such a name.
  std::optional<std::string> certificate_name() const;
  // That, or else one that pairs by digest.
  std::string suggested_certificate_name() const {
    return certificate_name().value_or(Path(where.name).stem().string() + ".cert.json");
  }

  enum class Parts : std::uint8_t { lowered, all };
  // Its own file, and then its members, the role graphs that it claims and its external data.
  std::vector<Path> files(Parts parts = Parts::lowered) const;
};

// The files beside a certificate that would ask for its name, whether or not they exist.
std::vector<Path> models_that_ask_for(const Path& certificate);

struct FoundCertificate {
  FoundFile where{};
  std::optional<Refusal> refusal{};
  File file{};  // with no blob until it is read, and parsed only if its bytes are not enough

  bool has_conflict() const {
    return refusal && file.blob &&
           json::find_conflict_marker(file.blob->text()) != std::string_view::npos;
  }
  // A member at the top of a parsed certificate, or nothing.
  std::string_view stated(std::string_view key) const {
    return file.document ? text_at(file.document->root(), key) : "";
  }
};

struct Inventory {
  std::vector<FoundModel> models;
  std::vector<FoundCertificate> certificates;
  // Networks that no set reads, and that cannot be certified without a capability.
  std::vector<FoundFile> strays;
  // The foreign models that were found and not named.
  std::vector<FoundModel> possible_partners;
  // Links that lead nowhere and folders that cannot be listed, unless Git ignores them.
  std::vector<std::pair<FoundPath, Refusal>> out_of_sight;
  std::vector<FoundPath> temporary_files;
  std::vector<Path> policy_files;
  std::vector<std::string> notes;  // on the ignored members of an index
  std::optional<Staging> staging;
  std::vector<Path> empty_paths;  // the PATHs that led to nothing
};

Inventory take_inventory(const CheckOptions& options, const Policies& policies, Files& files);

// One of the two may be null. Both point into the inventory.
struct Pair {
  FoundModel* model = nullptr;
  FoundCertificate* certificate = nullptr;
  // Nothing but their folder ties the two, so the certificate may be another model's.
  bool is_guess = false;
  // Set if the certificate is the model's, byte for byte.
  std::optional<Listing> equal_in{};

  const FoundFile& where() const { return model ? model->where : certificate->where; }
  std::string subject() const { return model ? model->subject : argument_name(where().path); }
  // The certificate has the name that the model asks for.
  bool is_by_name() const {
    return model && certificate && model->where.folder == certificate->where.folder &&
           model->certificate_name() == certificate->where.name;
  }
};

// Reads the models and certificates of an inventory. What cannot be read keeps its refusal.
class Examiner {
 public:
  Examiner(const CheckOptions& options, Files& files) : options_(options), files_(files) {}

  // On all cores.
  void recompute(std::vector<FoundModel*> models);
  void parse(FoundCertificate& certificate);
  // Reads the certificate, and parses it unless it is equal to the recomputed model's.
  void compare(Pair& pair);

  // Whether it is of a foreign model. Only then is it kept parsed.
  bool is_of_foreign_model(FoundCertificate& certificate);
  // Empty if the file cannot be read.
  std::string digest_of(const FoundModel& foreign);

  // Reads the model's files again. Throws a Refusal.
  OpenedSet open(const FoundModel& model);
  // Nothing unless the certificate's digest would be the model's if its text had been left alone.
  std::optional<TextChange> text_change(const Pair& pair);
  // Whether a claimed or the certified digest would hold with other line ends.
  bool line_ends_changed(const Pair& pair);

 private:
  void read(FoundCertificate& certificate);

  const CheckOptions& options_;
  Files& files_;
  TextChanges text_changes_;
};

// All that is to be judged, examined and in a fixed order. Throws a Refusal if --set finds no
// certificate to go with.
std::vector<Pair> pair_up(Inventory& inventory, Examiner& examiner);

}  // namespace wai::certifier
