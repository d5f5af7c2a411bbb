#include "certifier/check/update.hpp"

#include <fmt/core.h>

#include <set>

#include "certifier/check/claim_edits.hpp"
#include "certifier/check/judge.hpp"
#include "certifier/check/rules.hpp"
#include "certifier/claims.hpp"
#include "certifier/files/write.hpp"
#include "certifier/repeats.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;
using bounds::Profile;

Path real_folder(const Path& folder) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(folder.empty() ? "." : folder, error), error);
}

// The links on the way to a file are followed, and one that is the file itself is not.
Path real_place(const Path& file) { return real_folder(file.parent_path()) / file.filename(); }

// The file that was read from here.
Path real_file(const Location& where) { return real_folder(where.path); }

bool is_there(const Path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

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
      if (fs::is_directory(path, error)) folders_.insert(real_folder(path));
      if (fs::is_regular_file(path, error)) folders_.insert(real_folder(path.parent_path()));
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

class Updater {
 public:
  Updater(const Inventory& inventory, const CheckOptions& options, Examiner& examiner)
      : inventory_(inventory), options_(options), examiner_(examiner), folders_(options) {
    for (const FoundModel& model : inventory.models) {
      if (!model.entry) members_.note(model.where.path);
      for (const auto& member : model.manifest.member_paths)
        members_.note(model.base / member.second);
      if (describes_sets(model.content) && !model.entry) unread_set_ = &model;
      if (model.entry && model.manifest.lowering.empty()) unread_set_ = &model;
    }
  }

  Updates run(const std::vector<Pair>& pairs) && {
    for (const Pair& pair : pairs) {
      if (!pair.model || !pair.model->recomputed) continue;
      const FoundCertificate* old = pair.certificate;
      const Listing listing =
          listing_for(*pair.model->recomputed, old && old->label ? old->label->set_digest : "",
                      options_.listing);
      attempt(*pair.model, [&] {
        if (claimed_anew_.insert(pair.model).second) update_claims(*pair.model, listing);
        const auto certificate = certificate_in(*pair.model->recomputed, listing);
        old ? rewrite_certificate(*pair.model, *old, *certificate)
            : write_certificate(*pair.model, *certificate);
      });
    }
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
          finding_of(refusal.in_file(argument_name(model.where.path)), rules::update);
      finding.subject = model.subject;
      finding.message = "--update: " + refusal.message();
      updates_.refused.push_back(std::move(finding));
    }
  }

  void write(const Path& real, const Path& shown, const whg1::Pieces& content) {
    const NamedFolders::Place place = folders_.at(real, shown);
    const bool is_new = !is_there(real);
    write_inside(place.folder, place.relative, content, members_);
    updates_.changes.push_back((is_new ? "wrote " : "rewrote ") +
                               shown.lexically_normal().string());
  }

  void note_worse_verdict(const FoundModel& model, const json::Value& old,
                          const report::Verdict& verdict) {
    for (const Profile profile : {Profile::acc64, Profile::acc32}) {
      const auto stated = member_of(member_of(old, "verdict"), name_of(profile));
      if (verdict.meets(profile) || !stated || stated->raw() != "true") continue;
      updates_.worse.push_back(fmt::format("the verdict got worse: {} no longer meets {}",
                                           model.subject, name_of(profile)));
      return;
    }
  }

  // One that cannot be read may not be a certificate at all, and is left for the judging to report.
  void rewrite_certificate(const FoundModel& model, const FoundCertificate& old,
                           const report::Certificate& now) {
    if (old.damage || without_final_newline(old.blob->text()) == now.text) return;
    const auto document = read_json(old.blob, argument_name(old.where.path));
    refuse_other_version(document->root());
    whg1::Pieces content(bytes_of(now.text));
    if (old.blob->text().ends_with("}\n")) content.borrow(bytes_of("\n"));
    write(real_file(old.where), old.where.path, content);
    note_worse_verdict(model, document->root(), now.verdict);
  }

  void write_certificate(const FoundModel& model, const report::Certificate& now) {
    const std::optional<std::string> name = model.certificate_name();
    if (!name) {
      throw Refusal(model.content == Content::index
                        ? "the entry has no \"name\" to give its certificate"
                        : "only a set.json, X.set.json or X.whg1 has a name for its certificate");
    }
    const Content reserved = content_by_name(*name);
    if (name->find_first_of(std::string_view("/\\\0", 3)) != std::string::npos ||
        reserved == Content::set) {
      throw Refusal(fmt::format("\"{}\" cannot be the name of a certificate beside it", *name));
    }
    if (!model.entry && unread_set_) {
      throw Refusal(fmt::format(
          "no certificate is written, because this may be a part of {}, which cannot be read",
          unread_set_->subject));
    }
    const Path path = model.where.path.parent_path() / *name;
    if (is_there(path))
      throw Refusal("is not written, because the name is taken").in_file(path.string());
    write(real_place(path), path, whg1::Pieces(bytes_of(now.text)));
  }

  // An empty list of roles asks for them beside the file that claims them.
  static std::string first_role_path(const FoundModel& model) {
    const Path folder = real_folder(model.where.path.parent_path());
    return (folder.lexically_relative(real_folder(model.base)) / "role.whg1")
        .lexically_normal()
        .string();
  }

  std::vector<std::string> write_role_graphs(const FoundModel& model, const std::string& digest) {
    const std::vector<std::string>& claimed = *model.manifest.claimed_roles;
    const std::vector<Role> roles = lower(examiner_.open(model).set);
    check_repeats_to_write(roles);
    std::vector<std::string> paths;
    for (std::size_t i = 0; i < roles.size(); ++i) {
      check_stays_inside(model.base, role_graph_path(digest, roles[i].name));
      const std::string old =
          claimed.empty() ? first_role_path(model) : claimed[std::min(i, claimed.size() - 1)];
      paths.push_back(moved_role_path(old, digest, roles[i].name));
      folders_.at(real_place(model.base / paths.back()), model.base / paths.back());
    }
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const Path path = model.base / paths[i];
      std::error_code error;
      if (fs::is_regular_file(path, error) &&
          roles[i].bytes.equals(read_regular_file(path)->bytes()))
        continue;
      write(real_place(path), path, roles[i].bytes);
    }
    return paths;
  }

  void update_claims(const FoundModel& model, Listing listing) {
    const auto holds = [](const report::Finding& claim) {
      return claim.outcome == report::Outcome::holds;
    };
    if (std::ranges::all_of(model.recomputed->claims, holds)) return;
    folders_.at(real_file(model.where), model.where.path);
    const std::string& digest = model.recomputed->digests.at(static_cast<std::size_t>(listing));
    std::vector<std::string> paths;
    if (model.manifest.claimed_roles) paths = write_role_graphs(model, digest);
    std::vector<Edit> edits = claim_edits(*model.entry, digest, paths);
    if (edits.empty()) return;
    std::vector<Edit>& all = edits_[model.document.get()];
    if (all.empty()) edited_files_.push_back(&model);
    std::ranges::move(edits, std::back_inserter(all));
    new_roles_[&model] = std::move(paths);
  }

  void rewrite_manifest(const FoundModel& file) {
    const Path& path = file.where.path;
    if (read_regular_file(path)->text() != file.blob->text()) {
      throw Refusal("it changed while it was checked; run the command again");
    }
    const std::string content = edited(*file.document, edits_.at(file.document.get()));
    write(real_file(file.where), path, whg1::Pieces(bytes_of(content)));
    rewritten_.insert(file.document.get());
  }

  // A claim can name any file, so only what is plainly a role graph goes.
  bool is_removable(const Path& real) const {
    std::error_code error;
    const auto identity = identity_of(real);
    return identity && !members_.was_read(*identity) && folders_.find(real) &&
           fs::is_regular_file(fs::symlink_status(real, error)) && real.extension() == ".whg1" &&
           std::ranges::any_of(real.parent_path(),
                               [](const Path& part) { return is_digest(part.string()); });
  }

  void remove_replaced_graphs() {
    std::map<Path, Path> replaced;  // by real place
    std::set<FileIdentity> still_claimed;
    for (const FoundModel& model : inventory_.models) {
      if (!model.manifest.claimed_roles) continue;
      const bool has_moved =
          rewritten_.contains(model.document.get()) && new_roles_.contains(&model);
      for (const std::string& path :
           has_moved ? new_roles_.at(&model) : *model.manifest.claimed_roles) {
        if (const auto identity = identity_of(model.base / path)) still_claimed.insert(*identity);
      }
      if (!has_moved) continue;
      for (const std::string& path : *model.manifest.claimed_roles) {
        replaced.emplace(real_place(model.base / path), model.base / path);
      }
    }
    for (const auto& [real, shown] : replaced) {
      std::error_code error;
      if (!is_removable(real) || still_claimed.contains(*identity_of(real)) ||
          !fs::remove(real, error))
        continue;
      updates_.changes.push_back("removed " + shown.lexically_normal().string());
      // This succeeds only when the folder is empty.
      if (folders_.find(real.parent_path())) fs::remove(real.parent_path(), error);
    }
  }

  const Inventory& inventory_;
  const CheckOptions& options_;
  Examiner& examiner_;
  NamedFolders folders_;
  ModelFiles members_;  // never written over or removed
  const FoundModel* unread_set_ = nullptr;

  std::set<const FoundModel*> claimed_anew_;
  std::map<const json::Document*, std::vector<Edit>> edits_;
  std::vector<const FoundModel*> edited_files_;  // one model of each
  std::set<const json::Document*> rewritten_;
  std::map<const FoundModel*, std::vector<std::string>> new_roles_;
  Updates updates_;
};

}  // namespace

Updates update(const Inventory& inventory, const std::vector<Pair>& pairs,
               const CheckOptions& options, Examiner& examiner) {
  return Updater(inventory, options, examiner).run(pairs);
}

}  // namespace wai::certifier
