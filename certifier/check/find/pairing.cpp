#include <fmt/format.h>

#include <deque>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "certifier/certificate/certificate.hpp"
#include "certifier/check/find/find.hpp"
#include "certifier/system/platform.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

using Keys = std::vector<std::string>;

enum class Reach : std::uint8_t { same_folder, anywhere };
enum class Rivals : std::uint8_t { wait, first_wins };

std::string label_key(std::string_view lowering, std::string_view capability,
                      std::string_view digest) {
  return fmt::format("{}\n{}\n{}", lowering, capability, report::lower_case(digest));
}

std::string label_key(const FoundCertificate& one) {
  return label_key(one.stated("lowering"), one.stated("capability"), one.stated("set_sha256"));
}

std::string bytes_key(const FoundCertificate& one) {
  return sha256(bytes_of(without_final_newline(one.file.blob->text())));
}

// The keys that a model's certificate could have. Only one that some file is labelled for is
// written out, and only once, since many entries of a short index can share one large graph.
class BytesKeys {
 public:
  explicit BytesKeys(std::span<FoundCertificate* const> certificates) {
    for (const FoundCertificate* one : certificates) labels_.insert(label_key(*one));
  }

  Keys operator()(const FoundModel& model) {
    Keys keys;
    for (const Listing listing : listings) {
      if (!model.recomputed || model.recomputed->claimed_listing.value_or(listing) != listing)
        continue;
      const report::Certificate own = model.recomputed->certificate_in(listing);
      const std::string label = label_key(own.lowering, own.capability, own.set_digest);
      if (!labels_.contains(label)) continue;
      std::string& key = known_[{label, own.roles.front().graph.get()}];
      if (key.empty()) key = sha256(bytes_of(canonical_text(own)));
      keys.push_back(key);
    }
    return keys;
  }

 private:
  std::set<std::string> labels_;
  std::map<std::pair<std::string, const void*>, std::string> known_;
};

Keys keys_by_label(const FoundModel& model) {
  Keys keys;
  if (const Manifest& set = model.manifest; set.claimed_digest) {
    keys.push_back(label_key(set.lowering, set.capability, *set.claimed_digest));
  }
  if (const auto& known = model.recomputed) {
    for (const Listing listing : listings)
      keys.push_back(label_key(known->certificate.lowering, known->certificate.capability,
                               known->digests[listing]));
  }
  return keys;
}

// A foreign file that was not named is a model only as the partner of a certificate: by its name,
// or else by its digest.
void add_partners(Inventory& inventory, Examiner& examiner) {
  if (inventory.possible_partners.empty()) return;
  std::map<std::string, std::string> digests;  // by the certificate's name
  for (FoundCertificate& one : inventory.certificates) {
    if (examiner.is_of_foreign_model(one))
      digests.emplace(one.where.folder + '/' + one.where.name,
                      report::lower_case(one.stated("set_sha256")));
  }
  const auto takes_by_name = [&](const FoundModel& model) {
    return is_foreign(model.kind) &&
           digests.erase(model.where.folder + '/' + model.certificate_name().value_or("")) != 0;
  };
  std::multiset<std::string> wanted;
  std::multiset<std::string> of_named;
  for (const FoundModel& named : inventory.models) {
    if (!takes_by_name(named) && is_foreign(named.kind) && named.file.blob)
      of_named.insert(examiner.digest_of(named));
  }
  std::vector<FoundModel> others;
  for (const FoundModel& model : inventory.possible_partners)
    (takes_by_name(model) ? inventory.models : others).push_back(model);
  for (const auto& [name, digest] : digests) {
    if (!of_named.extract(digest)) wanted.insert(digest);
  }
  for (const FoundModel& model : others) {
    const auto found = wanted.empty() ? wanted.end() : wanted.find(examiner.digest_of(model));
    if (found == wanted.end()) continue;
    wanted.erase(found);
    inventory.models.push_back(model);
  }
}

class Pairing {
 public:
  explicit Pairing(Inventory& inventory) {
    for (FoundModel& model : inventory.models) models_.push_back(&model);
    for (FoundCertificate& certificate : inventory.certificates)
      certificates_.push_back(&certificate);
  }

  std::vector<Pair> run(Examiner& examiner) && {
    by_option();
    by_name(Rivals::wait);
    const auto is_judged = [](const auto* one) { return one->where.is_judged(); };
    if (!models_.empty() && !certificates_.empty() &&
        (std::ranges::any_of(models_, is_judged) ||
         std::ranges::any_of(certificates_, is_judged))) {
      examiner.recompute(models_);
      for_each_in_parallel(certificates_.size(),
                           [&](std::size_t i) { examiner.parse(*certificates_[i]); });
      by_digest();
      by_name(Rivals::first_wins);
      for (const auto& [folder, couple] : couples()) join({couple.model, couple.certificate, true});
      drop_the_paired();
    }
    for (FoundModel* model : models_) pairs_.push_back({model, nullptr});
    for (FoundCertificate* certificate : certificates_) pairs_.push_back({nullptr, certificate});
    std::erase_if(pairs_, [&](const Pair& pair) {
      return !(pair.model && is_judged(pair.model)) &&
             !(pair.certificate && is_judged(pair.certificate));
    });
    examine_pairs(examiner);
    drop_emitted_graphs();
    std::ranges::stable_sort(pairs_, {}, [](const Pair& pair) {
      return std::tie(pair.where().path.native(), pair.model);
    });
    return std::move(pairs_);
  }

 private:
  void join(const Pair& pair) {
    pairs_.push_back(pair);
    paired_.insert({pair.model, pair.certificate});
  }

  void drop_the_paired() {
    std::erase_if(models_, [&](const FoundModel* one) { return paired_.contains(one); });
    std::erase_if(certificates_,
                  [&](const FoundCertificate* one) { return paired_.contains(one); });
  }

  void examine_pairs(Examiner& examiner) {
    std::set<FoundModel*> models;
    for (const Pair& pair : pairs_) {
      if (pair.model) models.insert(pair.model);
    }
    examiner.recompute({models.begin(), models.end()});
    // Afterwards, so that a large certificate and its loaded graph are not in memory together.
    for_each_in_parallel(pairs_.size(), [&](std::size_t i) {
      if (pairs_[i].certificate) examiner.compare(pairs_[i]);
    });
  }

  // What --emit-graphs wrote is a role graph though no set claims it, if a set that is judged has
  // its folder's digest and lowers to its bytes.
  void drop_emitted_graphs() {
    std::set<std::pair<std::string_view, std::string_view>> lowered;  // set and graph digests
    for (const Pair& pair : pairs_) {
      if (!pair.model || !pair.model->recomputed || (!pair.certificate && !pair.model->entry))
        continue;
      const Recomputed& set = *pair.model->recomputed;
      for (const report::CertifiedRole& role : set.certificate.roles) {
        for (const Listing listing : listings)
          lowered.emplace(set.digests[listing], role.graph->digest);
      }
    }
    std::erase_if(pairs_, [&](const Pair& pair) {
      const FoundModel* graph = pair.model;
      return !pair.certificate && graph->kind == FileKind::whg1 && graph->recomputed &&
             lowered.contains({Path(graph->where.folder).filename().native(),
                               graph->recomputed->certificate.set_digest});
    });
  }

  void by_option() {
    const auto given = std::ranges::find_if(models_, &FoundModel::is_given);
    if (given == models_.end()) return;
    for (FoundCertificate* certificate : certificates_) {
      const bool is_named = certificate->where.scope == Scope::named;
      // The only certificate of a folder may belong to another model there.
      const bool is_guess =
          !is_named && models_.size() > 1 && !Pair{*given, certificate}.is_by_name();
      if (is_named || certificates_.size() == 1) join({*given, certificate, is_guess});
    }
    if (pairs_.empty() && !certificates_.empty()) {
      throw Refusal(
          fmt::format("--set gives one model, and {} certificates were found; name the one "
                      "that is meant as the PATH",
                      certificates_.size()));
    }
    drop_the_paired();
  }

  // X.whg1 and X.set.json both ask for X.cert.json, and then their digests decide first.
  void by_name(Rivals rivals) {
    std::unordered_map<std::string, std::vector<FoundModel*>> asking;
    for (FoundModel* model : models_) {
      if (const auto name = model->certificate_name())
        asking[model->where.folder + '\0' + *name].push_back(model);
    }
    for (FoundCertificate* certificate : certificates_) {
      const auto found = asking.find(certificate->where.folder + '\0' + certificate->where.name);
      if (found != asking.end() && (found->second.size() == 1 || rivals == Rivals::first_wins)) {
        join({found->second.front(), certificate, found->second.size() > 1});
      }
    }
    drop_the_paired();
  }

  void by_digest() {
    BytesKeys keys_by_bytes(certificates_);
    for (const Reach reach : {Reach::same_folder, Reach::anywhere})
      by_key(std::ref(keys_by_bytes), bytes_key, reach);
    for (const Reach reach : {Reach::same_folder, Reach::anywhere})
      by_key(keys_by_label, label_key, reach);
  }

  // Where two folders each hold one model and one certificate, neither takes the other's: so would
  // two models pass that had been swapped.
  void by_key(const std::function<Keys(const FoundModel&)>& keys_of,
              std::string (*key_of)(const FoundCertificate&), Reach reach) {
    if (models_.empty() || certificates_.empty()) return;
    const auto coupled = reach == Reach::anywhere ? couples() : Couples();
    const auto is_in_reach = [&](const FoundFile& where) {
      return reach == Reach::same_folder || where.scope != Scope::beside;
    };
    const auto shelf = [&](const FoundFile& where, bool is_coupled) {
      return reach == Reach::same_folder ? where.folder + '\0'
                                         : std::string(is_coupled ? "+" : "-");
    };
    std::unordered_map<std::string, std::deque<FoundCertificate*>> waiting;
    for (FoundCertificate* one : judged_first(certificates_)) {
      if (one->refusal || !is_in_reach(one->where)) continue;
      waiting[shelf(one->where, coupled.contains(one->where.folder)) + key_of(*one)].push_back(one);
    }
    const auto take = [&](FoundModel* model, const std::string& key) {
      const auto found = waiting.find(key);
      if (paired_.contains(model) || found == waiting.end() || found->second.empty()) return;
      join({model, found->second.front()});
      found->second.pop_front();
    };
    for (FoundModel* model : judged_first(models_)) {
      if (!is_in_reach(model->where)) continue;
      for (const std::string& key : keys_of(*model)) {
        take(model, shelf(model->where, false) + key);
        if (!coupled.contains(model->where.folder)) take(model, shelf(model->where, true) + key);
      }
    }
    drop_the_paired();
  }

  template <class Found>
  static std::vector<Found*> judged_first(std::vector<Found*> all) {
    std::ranges::stable_partition(all, [](const Found* one) { return one->where.is_judged(); });
    return all;
  }

  using Couples = std::map<std::string_view, Pair>;

  // By folder, where just one model and one certificate are left in it.
  Couples couples() const {
    Couples found;
    std::set<std::string_view> crowded;
    for (FoundModel* one : models_) {
      if (std::exchange(found[one->where.folder].model, one)) crowded.insert(one->where.folder);
    }
    for (FoundCertificate* one : certificates_) {
      if (std::exchange(found[one->where.folder].certificate, one))
        crowded.insert(one->where.folder);
    }
    std::erase_if(found, [&](const auto& entry) {
      return !entry.second.model || !entry.second.certificate || crowded.contains(entry.first);
    });
    return found;
  }

  // Those that are left.
  std::vector<FoundModel*> models_;
  std::vector<FoundCertificate*> certificates_;
  std::vector<Pair> pairs_;
  std::unordered_set<const void*> paired_;
};

}  // namespace

std::vector<Pair> pair_up(Inventory& inventory, Examiner& examiner) {
  add_partners(inventory, examiner);
  return Pairing(inventory).run(examiner);
}

}  // namespace wai::certifier
