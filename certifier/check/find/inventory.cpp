#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "certifier/check/find/find.hpp"
#include "certifier/system/platform.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;

constexpr auto model_suffixes =
    std::to_array<std::string_view>({".set.json", ".whg1", ".tflite", ".onnx"});

// One file, and the models that it describes.
struct Candidate {
  FoundFile where;
  bool is_examined = false;
  bool is_given = false;
  bool is_ignored = false;  // by Git, under --staged
  std::optional<FileIdentity> identity{};
  Identified what{};

  std::vector<FoundModel> sets{};
  std::vector<std::string> notes{};
  // The files that each set reads or claims, with its position in `sets`.
  std::vector<std::pair<FileIdentity, std::size_t>> parts{};
  std::vector<FileIdentity> unread_members{};
};

FoundFile named_file(const Path& path, std::size_t argument) {
  if (std::error_code error; path == "-" || fs::is_fifo(path, error))
    return {{path, "pipe " + path.string(), ""}, argument};
  return {{path, real_path(path.parent_path()).string(), path.filename().string()}, argument};
}

// Notes which files the newest set reads or claims.
void add_parts(Candidate& file, const ListedSet& set) {
  const Manifest& manifest = set.manifest();
  const Lowering& lowering = lowering_of(manifest.lowering, manifest.capability);
  for (const auto& [member, path] : manifest.member_paths) {
    const auto identity = identity_of(set.folder() / path);
    if (identity && lowering.reads(member)) {
      file.parts.emplace_back(*identity, file.sets.size() - 1);
    } else if (identity) {
      file.unread_members.push_back(*identity);
    }
  }
  for (const std::string& path : manifest.claimed_roles.value_or(std::vector<std::string>())) {
    if (const auto identity = identity_of(set.folder() / path))
      file.parts.emplace_back(*identity, file.sets.size() - 1);
  }
}

class Survey {
 public:
  Survey(const CheckOptions& options, const Policies& policies, Files& files)
      : options_(options),
        policies_(policies),
        files_(files),
        root_{options.root},
        has_led_to_something_(options.paths.size() + 1) {}

  Inventory run() && {
    if (options_.model)
      add(named_file(file_meant_by(*options_.model), options_.paths.size())).is_given = true;
    for (std::size_t i = 0; i < options_.paths.size(); ++i) add_argument(options_.paths[i], i);
    for (const Policies::Matched& entry : policies_.entries()) {
      for (const FoundFile& file : entry.files) add(file);
    }
    examine_files([](const Candidate& file) { return file.where.scope == Scope::named; });
    if (!options_.model) add_neighbours();
    if (options_.staged) keep_to_what_is_staged();
    // Sets come first, so that no file of weights is parsed only to learn what it is.
    examine_files([](const Candidate& file) {
      return kind_by_name(file.where.name) == FileKind::set || file.where.name == "index.json";
    });
    examine_files([&](const Candidate& file) { return !is_part(file); });
    for (Candidate& file : found_) judge_owner_in_place_of(file);
    return std::move(*this).inventory();
  }

 private:
  using Owner = std::pair<std::size_t, std::size_t>;  // a file, and a set in it

  // `origin` is that of an index, which all its entries share.
  void add_set(Candidate& file, const json::Value& entry,
               const std::optional<Origin>& origin) const {
    FoundModel& model = file.sets.emplace_back(
        FoundModel{.where = file.where,
                   .kind = file.what.kind,
                   .subject = file.what.file.name,
                   .file = file.what.file,
                   .entry = entry,
                   .pointer = origin ? fmt::format("/sets/{}", file.sets.size()) : "",
                   .is_given = file.is_given});
    try {
      model.manifest = read_manifest(entry);
      add_parts(file,
                model.listed.emplace(model.manifest,
                                     origin ? *origin
                                            : origin_of_set(file.where.path, file.where.folder,
                                                            model.manifest, root_),
                                     model.pointer, files_));
    } catch (const Refusal& refusal) {
      model.refusal = refusal.in_file(file.what.file.name);
      if (!text_at(entry, "name").empty()) model.manifest.name = text_at(entry, "name");
    }
  }

  void add_entries(Candidate& file) const {
    const Origin origin = origin_of_index(file.where.path, root_);
    std::set<std::string> names;
    const Index index = read_index(file.what.file.document->root());
    for (const std::string& note : index.notes)
      file.notes.push_back(file.what.file.name + ": " + note);
    for (const json::Value& entry : index.entries) {
      add_set(file, entry, origin);
      FoundModel& model = file.sets.back();
      model.manifest.required = std::min(model.manifest.required, index.required);
      const std::string name = report::shortened(model.manifest.name.value_or(""), 200);
      model.subject += ": " + (!name.empty() && names.insert(name).second ? name : model.pointer);
    }
  }

  void examine(Candidate& file) const {
    file.is_examined = true;
    file.what = identify(file.where, files_);
    if (file.is_given &&
        (file.what.kind == FileKind::index || file.what.kind == FileKind::certificate)) {
      throw Refusal(
          "--set needs one model: a set.json, a folder that holds one, a WHG1 file or a .tflite or "
          ".onnx file")
          .in_file(argument_name(file.where.path));
    }
    if (!describes_sets(file.what.kind) || file.what.refusal) return;
    try {
      if (file.what.kind == FileKind::index) return add_entries(file);
      add_set(file, file.what.file.document->root(), std::nullopt);
    } catch (const Refusal& refusal) {
      file.what.refusal = refusal.in_file(file.what.file.name);
    }
  }

  Candidate& add(FoundFile where) {
    const auto [known, is_new] = positions_.emplace(where.folder + '/' + where.name, found_.size());
    if (is_new) return found_.emplace_back(Candidate{std::move(where)});
    Candidate& file = found_[known->second];
    if (where.scope > file.where.scope) std::swap(file.where, where);
    if (where.is_judged()) repeats_.emplace_back(known->second, where.argument);
    return file;
  }

  void add_folder(const Path& folder, std::size_t argument, Scope scope) {
    Walk found = walk(folder, scope == Scope::beside ? Depth::one_folder : Depth::all_below,
                      policies_.exclusions(folder, argument));
    for (FoundPath& file : found.files) add({std::move(file), argument, scope});
    append(inventory_.temporary_files, std::move(found.temporary_files));
    if (scope != Scope::searched) return;
    root_.add_searched(folder);
    append(inventory_.out_of_sight, std::move(found.unreadable_folders));
    // One with a dot may stand for a dot folder, or be an editor's lock.
    for (const FoundPath& link : found.dangling_links) {
      if (!link.name.starts_with('.'))
        inventory_.out_of_sight.emplace_back(link, Refusal("it is a link that leads nowhere"));
    }
  }

  // A link with nothing of ours beside it stands for the file that it leads to.
  Path through_lone_link(const Path& path, std::size_t argument) const {
    std::error_code error;
    if (!fs::is_symlink(path, error) || !fs::is_regular_file(path, error)) return path;
    const Walk beside = walk(path.parent_path(), Depth::one_folder,
                             policies_.exclusions(path.parent_path(), argument));
    const bool has_neighbour = std::ranges::any_of(beside.files, [&](const FoundPath& file) {
      return file.name != path.filename() &&
             !identify({file, 0, Scope::beside}, files_).is_unrelated();
    });
    const Path real = fs::canonical(path, error);
    return has_neighbour || error ? path : real;
  }

  void add_argument(const Path& path, std::size_t argument) {
    if (std::error_code error; path != "-" && fs::is_directory(path, error)) {
      add_folder(path, argument, Scope::searched);
    } else {
      add(named_file(through_lone_link(path, argument), argument));
    }
  }

  void add_neighbours() {
    std::set<std::pair<std::string, Scope>> listed;
    for (std::size_t i = 0, named = found_.size(); i < named; ++i) {
      const FoundFile file = found_[i].where;
      // The search has seen the neighbours of what a policy matches, unless that is in a dot
      // folder.
      const bool is_hidden = file.scope == Scope::required &&
                             ("/" + file.path.string()).find("/.") != std::string::npos;
      if ((file.scope != Scope::named && !is_hidden) || file.name.empty()) continue;
      const Scope scope =
          found_[i].what.kind == FileKind::index || is_hidden ? Scope::below : Scope::beside;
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

  // A file that Git ignores may still be the model of a staged certificate.
  void keep_to_what_is_staged() {
    const auto top = top_of_work_tree(policies_.arguments().front().folder());
    if (!top) return;
    std::vector<Path> places;
    for (const Candidate& file : found_) places.push_back(file.where.place());
    const std::vector<Staging::State> states =
        inventory_.staging.emplace(Repository(*top)).states_of(places);
    for (std::size_t i = 0; i < found_.size(); ++i) {
      Candidate& file = found_[i];
      if (file.where.scope == Scope::named || states[i] < Staging::State::ignored) continue;
      file.where.scope = std::min(file.where.scope, Scope::below);
      file.is_ignored = states[i] == Staging::State::ignored;
      file.is_examined = !file.is_ignored;
    }
  }

  void examine_files(const std::function<bool(const Candidate&)>& is_due) {
    std::vector<std::size_t> left;
    for (std::size_t i = 0; i < found_.size(); ++i) {
      if (!found_[i].is_examined) left.push_back(i);
    }
    for_each_in_parallel(left.size(), [&](std::size_t i) {
      Candidate& file = found_[left[i]];
      if (!file.identity) file.identity = identity_of(file.where.path);
      if (is_due(file)) examine(file);
    });
    for (const std::size_t i : left) {
      for (const auto& [part, set] : found_[i].parts) owners_.emplace(part, Owner{i, set});
      unread_members_.insert(found_[i].unread_members.begin(), found_[i].unread_members.end());
      const auto is_damaged = [](const FoundModel& set) { return set.refusal.has_value(); };
      const Identified& what = found_[i].what;
      if ((!what.is_unrelated() && !what.may_be_another_tools) || is_part(found_[i]))
        our_folders_.insert(found_[i].where.folder + '/');
      if (std::ranges::any_of(found_[i].sets, is_damaged) ||
          (found_[i].what.refusal && describes_sets(found_[i].what.kind))) {
        folders_of_damaged_sets_[found_[i].where.folder] |= found_[i].where.is_judged();
      }
    }
  }

  // A role graph, or a member that a lowering reads, is no model of its own.
  bool is_part(const Candidate& file) const {
    const FileKind kind = file.is_examined ? file.what.kind : kind_by_name(file.where.name);
    return kind != FileKind::certificate && !describes_sets(kind) && !file.is_given &&
           file.identity && owners_.contains(*file.identity);
  }

  // To ask about a part is to ask about its set, and about any certificate that bears its name.
  void judge_owner_in_place_of(const Candidate& file) {
    if (!file.where.is_judged() || !is_part(file)) return;
    has_led_to_something_[file.where.argument] = true;
    const auto judge = [&](FoundFile& where) {
      where.scope = std::max(where.scope, Scope::searched);
    };
    if (asked_parts_.insert(*file.identity).second) {
      for (auto [owner, end] = owners_.equal_range(*file.identity); owner != end; ++owner) {
        judge(found_[owner->second.first].sets[owner->second.second].where);
      }
    }
    if (file.where.scope != Scope::named) return;
    const auto name = FoundModel{.where = file.where}.certificate_name();
    const auto own = positions_.find(file.where.folder + '/' + name.value_or(""));
    if (own != positions_.end()) judge(found_[own->second].where);
  }

  // The damage is reported, and a finding for each of the set's parts would only bury it.
  bool may_belong_to_damaged_set(const Candidate& file) const {
    const FileKind kind = file.what.kind;
    const Path folder = file.where.folder;
    const bool is_role_graph = kind == FileKind::whg1 && is_digest(folder.filename().string());
    if (!is_role_graph && kind != FileKind::int_synth && !is_network(kind)) return false;
    const auto damaged =
        folders_of_damaged_sets_.find(is_role_graph ? folder.parent_path() : folder);
    return damaged != folders_of_damaged_sets_.end() &&
           (damaged->second || !file.where.is_judged());
  }

  bool is_another_tools(const Candidate& file) const {
    const auto next = our_folders_.lower_bound(file.where.folder + '/');
    return file.what.may_be_another_tools &&
           (next == our_folders_.end() || !is_under(*next, file.where.folder));
  }

  // Without a set, a network can still be read. Gives what is wrong with it.
  std::optional<Refusal> fault_of_network(const Candidate& file) const try {
    if (!file.what.refusal)
      lower(set_of_lone_file(files_.read_model(file.where.path), std::string(splat_capability)));
    return file.what.refusal;
  } catch (const Refusal& refusal) {
    return refusal;
  }

  void add_model(Candidate& file) {
    files_.protect(file.where.path, Files::Input::model);
    inventory_.models.push_back({.where = file.where,
                                 .kind = file.what.kind,
                                 .subject = argument_name(file.where.path),
                                 .refusal = file.what.refusal,
                                 .file = std::move(file.what.file),
                                 .is_given = file.is_given});
  }

  // Gives whether the file is anything to the check.
  bool list(Candidate& file) {
    const FileKind kind = file.what.kind;
    if (const auto partner = file.what.may_be_partner)
      inventory_.possible_partners.push_back(
          {.where = file.where, .kind = *partner, .subject = argument_name(file.where.path)});
    if (file.where.is_judged()) {
      append(inventory_.notes, file.notes);
      if (file.where.name == policy_name && !options_.no_policy)
        inventory_.policy_files.push_back(file.where.path);
    }
    if (file.what.is_unrelated() || is_part(file) || is_another_tools(file)) return false;
    const bool is_found = !file.where.is_singled_out();
    const bool is_in_a_digest = file.identity && unread_members_.contains(*file.identity);
    if (kind == FileKind::certificate || (kind == FileKind::other && !file.is_given)) {
      if (file.is_ignored) return false;
      inventory_.certificates.push_back({file.where, file.what.refusal, std::move(file.what.file)});
    } else if (describes_sets(kind) && !file.what.refusal) {
      std::ranges::move(file.sets, std::back_inserter(inventory_.models));
      return !file.sets.empty();
    } else if (is_found && may_belong_to_damaged_set(file)) {
      return false;
    } else if (is_found && is_network(kind) && (!options_.capability || file.what.refusal)) {
      if (!file.where.is_judged() || is_in_a_digest) return false;
      file.what.refusal = fault_of_network(file);
      file.what.refusal ? add_model(file) : inventory_.strays.push_back(file.where);
    } else {
      add_model(file);
    }
    return true;
  }

  // A link with one of our names is an error of its own.
  void drop_from_out_of_sight(const std::vector<bool>& matters) {
    std::vector<Path> places;
    for (const auto& [where, refusal] : inventory_.out_of_sight) places.push_back(where.place());
    const std::set<Path> ignored = ignored_by_git(places);
    std::erase_if(inventory_.out_of_sight, [&](const auto& one) {
      const auto file = positions_.find(one.first.folder + '/' + one.first.name);
      return ignored.contains(one.first.place()) ||
             (file != positions_.end() &&
              (matters[file->second] || !found_[file->second].where.is_judged()));
    });
  }

  Inventory inventory() && {
    std::vector<bool> matters(found_.size());
    for (std::size_t i = 0; i < found_.size(); ++i) {
      matters[i] = list(found_[i]);
      if (matters[i] && found_[i].where.is_judged())
        has_led_to_something_[found_[i].where.argument] = true;
    }
    drop_from_out_of_sight(matters);
    for (const auto& [file, argument] : repeats_) {
      if (matters[file] || is_part(found_[file])) has_led_to_something_[argument] = true;
    }
    for (std::size_t i = 0; i < options_.paths.size(); ++i) {
      if (!has_led_to_something_[i]) inventory_.empty_paths.push_back(options_.paths[i]);
    }
    return std::move(inventory_);
  }

  const CheckOptions& options_;
  const Policies& policies_;
  Files& files_;
  RootChoice root_;
  std::vector<Candidate> found_;
  std::unordered_map<std::string, std::size_t> positions_;
  // A file that several PATHs lead to, and one of those.
  std::vector<std::pair<std::size_t, std::size_t>> repeats_;
  std::multimap<FileIdentity, Owner> owners_;
  std::set<FileIdentity> asked_parts_;
  std::set<std::string> our_folders_;  // each with a final '/'
  std::set<FileIdentity> unread_members_;
  std::map<std::string, bool> folders_of_damaged_sets_;  // and whether such a set is judged
  std::vector<bool> has_led_to_something_;               // by argument
  Inventory inventory_;
};

}  // namespace

std::optional<std::string> FoundModel::certificate_name() const {
  const std::string& name = where.name;
  if (kind == FileKind::index) {
    return manifest.name && !manifest.name->empty() ? std::optional(*manifest.name + ".json")
                                                    : std::nullopt;
  }
  if (name == "set.json") return "cert.json";
  for (const std::string_view suffix : model_suffixes) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size()) + ".cert.json";
  }
  return std::nullopt;
}

std::vector<Path> models_that_ask_for(const Path& certificate) {
  if (certificate.filename() == "cert.json") return {certificate.parent_path() / "set.json"};
  std::vector<Path> models;
  for (const std::string_view suffix : model_suffixes)
    models.push_back((certificate.parent_path() / certificate.stem().stem()) += suffix);
  return models;
}

std::vector<Path> FoundModel::files(Parts parts) const {
  std::vector<Path> paths{where.path};
  if (parts == Parts::all) append(paths, external);
  if (!listed) return paths;
  const Lowering& lowering = lowering_of(manifest.lowering, manifest.capability);
  for (const auto& [member, path] : manifest.member_paths) {
    if (parts == Parts::all || lowering.reads(member)) paths.push_back(listed->folder() / path);
  }
  for (const std::string& path : manifest.claimed_roles.value_or(std::vector<std::string>()))
    paths.push_back(listed->folder() / path);
  return paths;
}

Inventory take_inventory(const CheckOptions& options, const Policies& policies, Files& files) {
  return Survey(options, policies, files).run();
}

}  // namespace wai::certifier
