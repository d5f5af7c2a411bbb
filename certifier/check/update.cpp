#include <fmt/format.h>

#include <set>

#include "certifier/bytes/limits.hpp"
#include "certifier/certificate/certificate.hpp"
#include "certifier/check/gate.hpp"
#include "certifier/claims/edits.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;
using bounds::Profile;

// The folders that the user named, or named a file in.
class NamedFolders {
 public:
  struct Place {
    Path folder;
    Path relative;
  };

  explicit NamedFolders(const CheckOptions& options) {
    std::vector<Path> named = options.paths;
    if (options.model) named.push_back(*options.model);
    if (options.root) named.push_back(*options.root);
    for (const Path& path : named) {
      std::error_code error;
      if (fs::is_directory(path, error)) folders_.insert(real_path(path));
      if (fs::is_regular_file(path, error)) folders_.insert(real_path(path.parent_path()));
    }
  }

  std::optional<Place> find(const Path& real) const {
    for (Path folder = real; folder.has_relative_path();) {
      folder = folder.parent_path();
      if (folders_.contains(folder)) return Place{folder, real.lexically_relative(folder)};
    }
    return std::nullopt;
  }

  Place at(const Path& real, const Path& shown) const {
    if (const auto place = find(real)) return *place;
    throw Refusal(
        "is not written, because it is outside the folders that were named; name a folder that "
        "holds it")
        .in_file(shown.string());
  }

 private:
  std::set<Path> folders_;
};

// A set that cannot be read may have this file as a part. If it is no JSON, its text may have lost
// that name.
bool may_claim(const FoundModel& set, const FoundModel& part) {
  if (set.file.blob && set.file.blob->text().find(part.where.name) != std::string_view::npos)
    return true;
  const Path folder = part.where.folder;
  return !set.entry && (folder == set.where.folder || is_digest(folder.filename().string()));
}

class Updater {
 public:
  Updater(const Inventory& inventory, const Gate& gate)
      : inventory_(inventory),
        options_(gate.options),
        examiner_(gate.examiner),
        files_(gate.files),
        folders_(options_) {
    for (const FoundModel& model : inventory.models) {
      if (describes_sets(model.kind) && !model.listed) unread_sets_.push_back(&model);
      model_folders_.insert(model.where.folder);
    }
    for (const FoundCertificate& one : inventory.certificates)
      certificate_places_.insert(one.where.place());
  }

  Updates run(std::span<const Pair> pairs, Writing writing) && {
    writing_ = writing;
    for (const Pair& pair : pairs) {
      if (pair.model && pair.model->recomputed &&
          (writing == Writing::also_what_is_stale || !pair.certificate))
        attempt(*pair.model, [&] { update_pair(pair); });
    }
    if (writing == Writing::also_what_is_stale) remove_temporary_files();
    for (const FoundModel* file : edited_files_) attempt(*file, [&] { rewrite_manifest(*file); });
    remove_replaced_graphs();
    return std::move(updates_);
  }

 private:
  void attempt(const FoundModel& model, const std::function<void()>& step) {
    try {
      step();
    } catch (const Refusal& refusal) {
      report::Finding finding =
          report::finding_of(refusal.in_file(argument_name(model.where.path)), rules::update);
      finding.subject = model.subject;
      finding.message = "--update: " + refusal.message();
      updates_.refused.push_back(std::move(finding));
    }
  }

  // Under its own name, that one may be another model's.
  bool links_to_another(const FoundCertificate& certificate) const {
    std::error_code error;
    return certificate.where.scope != Scope::named && is_symlink(certificate.where.path, error) &&
           certificate_places_.contains(real_path(certificate.where.path));
  }

  void update_pair(Pair pair) {
    const FoundModel& model = *pair.model;
    const FoundCertificate* old = pair.certificate;
    if (examiner_.line_ends_changed(pair)) {
      throw Refusal(
          fmt::format("nothing is written, because its digest would hold with other line ends, and "
                      "a new one would hold on no other machine; {}",
                      line_end_remedy));
    }
    pair.is_guess = pair.is_guess || (old && links_to_another(*old));
    const bool is_conflict = pair.is_by_name() && old->has_conflict();
    if (pair.is_guess && !pair.equal_in && (!old->refusal || is_conflict)) {
      throw Refusal(
          fmt::format("nothing is written, because {} may be another model's certificate. If it is "
                      "this one's, name the pair with --set: {}",
                      old->where.path.string(), Remedies(pair, options_).update_command()));
    }
    const Listing listing = pair.equal_in.value_or(
        model.recomputed->listing_for(old ? old->stated("set_sha256") : "", options_.listing));
    if (writing_ == Writing::also_what_is_stale && claimed_anew_.insert(&model).second)
      update_claims(model, listing);
    if (pair.equal_in && was_left_behind(pair)) rename_certificate(model, *old);
    // One that cannot be read may not be a certificate at all, and is left for the judging to
    // report.
    if (pair.equal_in || (old && old->refusal && !is_conflict)) return;
    const std::string text = canonical_text(model.recomputed->certificate_in(listing));
    old ? rewrite_certificate(model, *old, text) : write_certificate(model, text);
  }

  void write(const Path& real, const Path& shown, const whg1::Pieces& content) {
    const NamedFolders::Place place = folders_.at(real, shown);
    const Files::Written written = files_.write_inside(
        place.folder, place.relative, content_of(content), Files::MayReplace::no_model);
    if (written == Files::Written::same_already) return;
    updates_.changes.push_back((written == Files::Written::created ? "wrote " : "rewrote ") +
                               shown.lexically_normal().string());
  }

  // It has a name that such a model's certificate gets, but not this one's. A folder that holds
  // only certificates is taken to be meant.
  bool was_left_behind(const Pair& pair) const {
    const FoundFile& old = pair.certificate->where;
    const FoundModel& model = *pair.model;
    const std::optional<std::string> name = model.certificate_name();
    if (!name || model.kind == FileKind::index || model.is_given || old.scope == Scope::named ||
        is_there(model.where.path.parent_path() / *name))
      return false;
    if (std::error_code error; is_symlink(old.path, error) || !folders_.find(old.place()) ||
                               std::ranges::any_of(models_that_ask_for(old.path), is_there))
      return false;
    const bool has_such_a_name = old.name == "cert.json"
                                     ? model.kind == FileKind::set
                                     : old.name.ends_with(".cert.json") && *name != "cert.json";
    return has_such_a_name && (old.name != *name || model_folders_.contains(old.folder) ||
                               is_under(model.where.folder, old.folder));
  }

  void rename_certificate(const FoundModel& model, const FoundCertificate& old) {
    const Path path = model.where.path.parent_path() / model.certificate_name().value();
    folders_.at(real_place(path), path);
    Files::rename(old.where.path, path);
    updates_.changes.push_back(
        fmt::format("renamed {} to {}", old.where.path.string(), path.string()));
  }

  void remove_temporary_files() {
    for (const FoundPath& file : inventory_.temporary_files) {
      if (folders_.find(file.place()) && files_.remove_temporary(file.path))
        updates_.changes.push_back("removed " + file.path.string());
    }
  }

  // Either side of a conflict counts.
  static bool says_met(const FoundCertificate& old, Profile profile) {
    if (old.file.document) {
      const auto stated =
          member_of(member_of(old.file.document->root(), "verdict"), name_of(profile));
      return stated && stated->raw() == "true";
    }
    const std::string_view text = old.file.blob->text();
    return text.find(R"("verdict":{"acc32":true)") != text.npos ||
           (profile == Profile::acc64 &&
            text.find(R"("verdict":{"acc32":false,"acc64":true)") != text.npos);
  }

  void note_worse_verdict(const FoundModel& model, const FoundCertificate& old) {
    for (const Profile profile : {Profile::acc64, Profile::acc32}) {
      if (!model.recomputed->verdict.first_failure(profile) || !says_met(old, profile)) continue;
      updates_.worse.push_back(fmt::format("the verdict got worse: {} no longer meets {}",
                                           model.subject, name_of(profile)));
      return;
    }
  }

  void rewrite_certificate(const FoundModel& model, const FoundCertificate& old,
                           const std::string& text) {
    try {
      if (old.file.document) refuse_other_version(old.file.document->root());
    } catch (const Refusal& refusal) {
      throw refusal.in_file(old.file.name);
    }
    whg1::Pieces content(bytes_of(text));
    if (old.file.document && old.file.blob->text().ends_with("}\n")) content.borrow(bytes_of("\n"));
    write(real_path(old.where.path), old.where.path, content);
    note_worse_verdict(model, old);
  }

  void write_certificate(const FoundModel& model, const std::string& text) {
    std::optional<std::string> name = model.certificate_name();
    if (writing_ == Writing::what_is_missing && model.kind != FileKind::index)
      name = model.suggested_certificate_name();
    if (!name) {
      throw Refusal(model.kind == FileKind::index
                        ? "the entry has no \"name\" to give its certificate"
                        : "only a set.json, X.set.json, X.whg1, X.tflite or X.onnx has a name for "
                          "its certificate");
    }

    if (name->find_first_of(std::string_view("/\\\0", 3)) != std::string::npos ||
        kind_by_name(*name) == FileKind::set) {
      throw Refusal(fmt::format("\"{}\" cannot be the name of a certificate beside it", *name));
    }
    for (const FoundModel* set : unread_sets_) {
      if (model.entry || !may_claim(*set, model)) continue;
      throw Refusal(
          fmt::format("no certificate is written, because this may be a part of {}, which cannot "
                      "be read; mend that first",
                      set->subject));
    }
    const Path path = model.where.path.parent_path() / *name;
    if (is_there(path))
      throw Refusal("is not written, because the name is taken").in_file(path.string());
    write(real_place(path), path, whg1::Pieces(bytes_of(text)));
  }

  // An empty list of roles asks for them beside the file that claims them.
  static std::string first_role_path(const FoundModel& model) {
    const Path folder = real_path(model.where.path.parent_path());
    return (folder.lexically_relative(real_path(model.listed->folder())) / "role.whg1")
        .lexically_normal()
        .string();
  }

  std::vector<std::string> write_role_graphs(const FoundModel& model, const std::string& digest) {
    const std::vector<std::string>& claimed = *model.manifest.claimed_roles;
    const std::vector<Role> roles = lower(examiner_.open(model).set);
    check_repeats(roles, limits::repeated_bytes_written);
    std::vector<std::string> paths;
    for (std::size_t i = 0; i < roles.size(); ++i) {
      check_stays_inside(model.listed->folder(), role_graph_path(digest, roles[i].name));
      const std::string old =
          claimed.empty() ? first_role_path(model) : claimed[std::min(i, claimed.size() - 1)];
      paths.push_back(moved_role_path(old, digest, roles[i].name));
      folders_.at(real_place(model.listed->folder() / paths.back()),
                  model.listed->folder() / paths.back());
    }
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const Path path = model.listed->folder() / paths[i];
      // A link to the right bytes stays, though none is followed to write.
      if (std::error_code error; fs::is_regular_file(path, error) &&
                                 roles[i].bytes.equals(files_.read(path).blob->bytes()))
        continue;
      write(real_place(path), path, roles[i].bytes);
    }
    return paths;
  }

  void update_claims(const FoundModel& model, Listing listing) {
    if (report::all_hold(model.recomputed->claims.findings)) return;
    folders_.at(real_path(model.where.path), model.where.path);
    const std::string& digest = model.recomputed->digests[listing];
    std::vector<std::string> paths;
    if (model.manifest.claimed_roles) paths = write_role_graphs(model, digest);
    std::vector<Edit> edits = claim_edits(*model.entry, digest, paths);
    if (edits.empty()) return;
    std::vector<Edit>& all = edits_[model.file.document.get()];
    if (all.empty()) edited_files_.push_back(&model);
    std::ranges::move(edits, std::back_inserter(all));
    new_roles_[&model] = std::move(paths);
  }

  void rewrite_manifest(const FoundModel& owner) {
    const Path& path = owner.where.path;
    if (files_.read(path).blob->text() != owner.file.blob->text()) {
      throw Refusal("it changed while it was checked; run the command again");
    }
    const std::string content = edited(*owner.file.document, edits_.at(owner.file.document.get()));
    write(real_path(owner.where.path), path, whg1::Pieces(bytes_of(content)));
    rewritten_.insert(owner.file.document.get());
  }

  // A claim can name any file, so only what is plainly a role graph goes.
  bool is_removable(const Path& real) const {
    std::error_code error;
    return folders_.find(real) && fs::is_regular_file(fs::symlink_status(real, error)) &&
           real.extension() == ".whg1" &&
           std::ranges::any_of(real.parent_path(),
                               [](const Path& part) { return is_digest(part.string()); });
  }

  void remove_replaced_graphs() {
    std::map<Path, Path> replaced;  // by real place
    std::set<FileIdentity> still_claimed;
    for (const FoundModel& model : inventory_.models) {
      if (!model.listed || !model.manifest.claimed_roles) continue;
      const bool has_moved =
          rewritten_.contains(model.file.document.get()) && new_roles_.contains(&model);
      for (const std::string& path :
           has_moved ? new_roles_.at(&model) : *model.manifest.claimed_roles) {
        if (const auto identity = identity_of(model.listed->folder() / path))
          still_claimed.insert(*identity);
      }
      if (!has_moved) continue;
      for (const std::string& path : *model.manifest.claimed_roles) {
        replaced.emplace(real_place(model.listed->folder() / path), model.listed->folder() / path);
      }
    }
    for (const auto& [real, shown] : replaced) {
      if (!is_removable(real) || still_claimed.contains(*identity_of(real)) || !files_.remove(real))
        continue;
      updates_.changes.push_back("removed " + shown.lexically_normal().string());
      // This succeeds only when the folder is empty.
      if (folders_.find(real.parent_path())) files_.remove(real.parent_path());
    }
  }

  const Inventory& inventory_;
  const CheckOptions& options_;
  Examiner& examiner_;
  Files& files_;
  NamedFolders folders_;
  Writing writing_ = Writing::what_is_missing;
  std::vector<const FoundModel*> unread_sets_;
  std::set<std::string> model_folders_;
  std::set<Path> certificate_places_;

  std::set<const FoundModel*> claimed_anew_;
  std::map<const json::Document*, std::vector<Edit>> edits_;
  std::vector<const FoundModel*> edited_files_;  // one model of each
  std::set<const json::Document*> rewritten_;
  std::map<const FoundModel*, std::vector<std::string>> new_roles_;
  Updates updates_;
};

}  // namespace

Updates update(const Inventory& inventory, std::span<const Pair> pairs, const Gate& gate,
               Writing writing) {
  return Updater(inventory, gate).run(pairs, writing);
}

}  // namespace wai::certifier
