#include "certifier/check/inventory.hpp"

#include <fmt/core.h>

#include <set>
#include <unordered_map>

#include "certifier/check/parallel.hpp"
#include "certifier/claims.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;

// One file, and the models that it describes.
struct Sighting {
  Location where;
  bool is_examined = false;
  bool is_given = false;
  std::optional<FileIdentity> identity{};
  Identified what{};
  std::shared_ptr<const Lines> lines{};
  std::vector<FoundModel> sets{};
  // The files that each set reads or claims, with its position in `sets`.
  std::vector<std::pair<FileIdentity, std::size_t>> parts{};
  std::vector<FileIdentity> unread_members{};
};

std::optional<Path> above_conformance_folder(Path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "ops-conformance") return folder.parent_path();
  }
  return std::nullopt;
}

Path root_of_index(const Location& index, const CheckOptions& options) {
  if (options.root) return *options.root;
  if (index.name.empty()) return {};
  const Path folder = index.path.parent_path();
  if (const auto root = above_conformance_folder(folder.lexically_normal())) return *root;
  return above_conformance_folder(index.folder).value_or(folder);
}

void add_set(Sighting& file, const json::Value& entry, std::string pointer,
             const CheckOptions& options) {
  const std::string name = argument_name(file.where.path);
  FoundModel& model = file.sets.emplace_back(FoundModel{.where = file.where,
                                                        .content = file.what.content,
                                                        .subject = name,
                                                        .blob = file.what.blob,
                                                        .document = file.what.document,
                                                        .lines = file.lines,
                                                        .entry = entry,
                                                        .pointer = std::move(pointer),
                                                        .is_given = file.is_given});
  try {
    model.manifest = read_manifest(entry);
  } catch (const Refusal& refusal) {
    model.damage = refusal.in_file(name);
    if (!text_at(entry, "name").empty()) model.manifest.name = text_at(entry, "name");
    return;
  }
  const Manifest& manifest = model.manifest;
  model.base = model.content == Content::index ? root_of_index(file.where, options)
                                               : folder_of_manifest(file.where.path, manifest);
  for (const auto& [member, path] : manifest.member_paths) {
    const auto identity = identity_of(model.base / path);
    if (identity && lowering_reads(manifest.lowering, manifest.capability, member)) {
      file.parts.emplace_back(*identity, file.sets.size() - 1);
    } else if (identity) {
      file.unread_members.push_back(*identity);
    }
  }
  for (const std::string& path : manifest.claimed_roles.value_or(std::vector<std::string>())) {
    if (const auto identity = identity_of(model.base / path)) {
      file.parts.emplace_back(*identity, file.sets.size() - 1);
    }
  }
}

void add_entries(Sighting& file, const CheckOptions& options) {
  std::set<std::string> names;
  for (const json::Value entry : index_entries(file.what.document->root())) {
    add_set(file, entry, fmt::format("/sets/{}", file.sets.size()), options);
    FoundModel& model = file.sets.back();
    const std::string name = report::shortened(model.manifest.name.value_or(""), 200);
    model.subject += ": " + (!name.empty() && names.insert(name).second ? name : model.pointer);
  }
}

void examine(Sighting& file, const CheckOptions& options) {
  file.is_examined = true;
  file.what = identify(file.where);
  if (file.is_given &&
      (file.what.content == Content::index || file.what.content == Content::certificate)) {
    throw Refusal("--set needs one model: a set.json, a folder that holds one, or a WHG1 file")
        .in_file(argument_name(file.where.path));
  }
  if (!file.what.document) return;
  file.lines = std::make_shared<const Lines>(file.what.document->text());
  try {
    if (file.what.content == Content::index) return add_entries(file, options);
    add_set(file, file.what.document->root(), "", options);
  } catch (const Refusal& refusal) {
    file.what.damage = refusal.in_file(argument_name(file.where.path));
  }
}

class Survey {
 public:
  explicit Survey(const CheckOptions& options)
      : options_(options), fruitful_(options.paths.size() + 1) {}

  Inventory run() && {
    if (options_.model) add_given_model();
    for (std::size_t i = 0; i < options_.paths.size(); ++i) add_argument(options_.paths[i], i);
    examine_files([](const Sighting& file) { return file.where.scope == Scope::named; });
    if (!options_.model) add_neighbours();
    // Sets come first, so that no file of weights is parsed only to learn what it is.
    examine_files([](const Sighting& file) {
      return content_by_name(file.where.name) == Content::set || file.where.name == "index.json";
    });
    examine_files([&](const Sighting& file) { return !is_part(file); });
    for (Sighting& file : files_) judge_owner_in_place_of(file);
    return std::move(*this).inventory();
  }

 private:
  using Owner = std::pair<std::size_t, std::size_t>;  // a file, and a set in it

  Sighting& add(Location where) {
    const auto [known, is_new] = positions_.emplace(where.folder + '/' + where.name, files_.size());
    if (is_new) return files_.emplace_back(Sighting{std::move(where)});
    Sighting& file = files_[known->second];
    if (where.scope > file.where.scope) std::swap(file.where, where);
    if (where.is_judged()) repeats_.emplace_back(known->second, where.argument);
    return file;
  }

  void add_folder(const Path& folder, std::size_t argument, Scope scope) {
    Search found;
    search_folder(folder, argument, scope, options_.excluded, found);
    for (Location& file : found.files) add(std::move(file));
    std::ranges::move(found.unreadable_folders, std::back_inserter(inventory_.unreadable));
  }

  void add_given_model() {
    Path path = *options_.model;
    if (std::error_code error; path != "-" && fs::is_directory(path, error)) {
      ModelFiles unused;
      path = read_named_file(path, unused).path;
    }
    add(locate_named_file(path, options_.paths.size())).is_given = true;
  }

  // A link with nothing of ours beside it stands for the file that it leads to.
  Path through_lone_link(const Path& path) const {
    std::error_code error;
    if (!fs::is_symlink(path, error) || !fs::is_regular_file(path, error)) return path;
    Search beside;
    search_folder(path.parent_path(), 0, Scope::beside, options_.excluded, beside);
    const bool has_neighbour = std::ranges::any_of(beside.files, [&](const Location& file) {
      return file.name != path.filename() && identify(file).content != Content::foreign;
    });
    const Path real = fs::canonical(path, error);
    return has_neighbour || error ? path : real;
  }

  void add_argument(const Path& path, std::size_t argument) {
    if (std::error_code error; path != "-" && fs::is_directory(path, error)) {
      add_folder(path, argument, Scope::searched);
    } else {
      add(locate_named_file(through_lone_link(path), argument));
    }
  }

  void add_neighbours() {
    std::set<std::pair<std::string, Scope>> listed;
    for (std::size_t i = 0, named = files_.size(); i < named; ++i) {
      const Location file = files_[i].where;
      if (file.scope != Scope::named || file.name.empty()) continue;
      const Scope scope = files_[i].what.content == Content::index ? Scope::below : Scope::beside;
      if (!listed.emplace(file.folder, scope).second) continue;
      add_folder(file.path.parent_path(), file.argument, scope);
      // A role graph lies one folder below the file that claims it.
      const Path folder = file.folder;
      if (is_digest(folder.filename().string()) &&
          listed.emplace(folder.parent_path(), Scope::beside).second) {
        add_folder(folder.parent_path(), file.argument, Scope::beside);
      }
    }
  }

  void examine_files(const std::function<bool(const Sighting&)>& is_due) {
    std::vector<std::size_t> left;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      if (!files_[i].is_examined) left.push_back(i);
    }
    for_each_in_parallel(left.size(), [&](std::size_t i) {
      Sighting& file = files_[left[i]];
      if (!file.identity) file.identity = identity_of(file.where.path);
      if (is_due(file)) examine(file, options_);
    });
    for (const std::size_t i : left) {
      for (const auto& [part, set] : files_[i].parts) owners_.emplace(part, Owner{i, set});
      unread_members_.insert(files_[i].unread_members.begin(), files_[i].unread_members.end());
      const auto is_damaged = [](const FoundModel& set) { return set.damage.has_value(); };
      if (std::ranges::any_of(files_[i].sets, is_damaged) ||
          (files_[i].what.damage && describes_sets(files_[i].what.content))) {
        folders_of_damaged_sets_[files_[i].where.folder] |= files_[i].where.is_judged();
      }
    }
  }

  // A role graph, or a member that a lowering reads, is no model of its own.
  bool is_part(const Sighting& file) const {
    const Content content = file.is_examined ? file.what.content : content_by_name(file.where.name);
    return content != Content::certificate && !describes_sets(content) && !file.is_given &&
           file.identity && owners_.contains(*file.identity);
  }

  // To ask about a part is to ask about its set, and about any certificate that bears its name.
  void judge_owner_in_place_of(const Sighting& file) {
    if (!file.where.is_judged() || !is_part(file)) return;
    fruitful_[file.where.argument] = true;
    const auto judge = [&](Location& where) {
      where.scope = std::max(where.scope, Scope::searched);
    };
    if (asked_parts_.insert(*file.identity).second) {
      for (auto [owner, end] = owners_.equal_range(*file.identity); owner != end; ++owner) {
        judge(files_[owner->second.first].sets[owner->second.second].where);
      }
    }
    if (file.where.scope != Scope::named) return;
    const auto name = FoundModel{.where = file.where}.certificate_name();
    const auto own = positions_.find(file.where.folder + '/' + name.value_or(""));
    if (own != positions_.end()) judge(files_[own->second].where);
  }

  // The damage is reported, and a finding for each of the set's parts would only bury it.
  bool may_belong_to_damaged_set(const Sighting& file) const {
    const Content content = file.what.content;
    const Path folder = file.where.folder;
    const bool is_role_graph = content == Content::graph && is_digest(folder.filename().string());
    if (!is_role_graph && content != Content::int_synth && content != Content::network)
      return false;
    const auto damaged =
        folders_of_damaged_sets_.find(is_role_graph ? folder.parent_path() : folder);
    return damaged != folders_of_damaged_sets_.end() &&
           (damaged->second || !file.where.is_judged());
  }

  // Gives whether the file is anything to the check.
  bool list(Sighting& file) {
    const Content content = file.what.content;
    if (content == Content::foreign || is_part(file)) return false;
    const bool is_named = file.where.scope == Scope::named;
    if (content == Content::certificate || (content == Content::unknown && !file.is_given)) {
      inventory_.certificates.push_back({file.where, file.what.damage, std::move(file.what.blob)});
    } else if (describes_sets(content) && !file.what.damage) {
      std::ranges::move(file.sets, std::back_inserter(inventory_.models));
      return !file.sets.empty();
    } else if (!is_named && may_belong_to_damaged_set(file)) {
      return false;
    } else if (!is_named && content == Content::network && !options_.capability) {
      const bool is_in_a_digest = file.identity && unread_members_.contains(*file.identity);
      if (!file.where.is_judged() || is_in_a_digest) return false;
      inventory_.strays.push_back(file.where);
    } else {
      inventory_.models.push_back({.where = file.where,
                                   .content = content,
                                   .subject = argument_name(file.where.path),
                                   .damage = file.what.damage,
                                   .blob = std::move(file.what.blob),
                                   .is_given = file.is_given});
    }
    return true;
  }

  Inventory inventory() && {
    std::vector<bool> matters(files_.size());
    for (std::size_t i = 0; i < files_.size(); ++i) {
      matters[i] = list(files_[i]);
      if (matters[i] && files_[i].where.is_judged()) fruitful_[files_[i].where.argument] = true;
    }
    for (const auto& [file, argument] : repeats_) {
      if (matters[file] || is_part(files_[file])) fruitful_[argument] = true;
    }
    for (std::size_t i = 0; i < options_.paths.size(); ++i) {
      if (!fruitful_[i]) inventory_.fruitless.push_back(options_.paths[i]);
    }
    return std::move(inventory_);
  }

  const CheckOptions& options_;
  std::vector<Sighting> files_;
  std::unordered_map<std::string, std::size_t> positions_;
  // A file that several PATHs lead to, and one of those.
  std::vector<std::pair<std::size_t, std::size_t>> repeats_;
  std::multimap<FileIdentity, Owner> owners_;
  std::set<FileIdentity> asked_parts_;
  std::set<FileIdentity> unread_members_;
  std::map<std::string, bool> folders_of_damaged_sets_;  // and whether such a set is judged
  std::vector<bool> fruitful_;                           // by argument
  Inventory inventory_;
};

}  // namespace

std::optional<std::string> FoundModel::certificate_name() const {
  const std::string& name = where.name;
  if (content == Content::index) {
    return manifest.name && !manifest.name->empty() ? std::optional(*manifest.name + ".json")
                                                    : std::nullopt;
  }
  if (name == "set.json") return "cert.json";
  for (const std::string_view suffix : {".set.json", ".whg1"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size()) + ".cert.json";
  }
  return std::nullopt;
}

Inventory take_inventory(const CheckOptions& options) { return Survey(options).run(); }

}  // namespace wai::certifier
