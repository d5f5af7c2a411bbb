#include "certifier/check/find/policies.hpp"

#include "certifier/system/git.hpp"
#include "certifier/target/built_in.hpp"

namespace wai::certifier {
namespace {

std::vector<Path> files_matching(const Glob& glob) {
  std::error_code error;
  if (!is_directory(glob.start(), error))
    return is_there(glob.start()) && glob.matches(glob.start()) ? std::vector{glob.start()}
                                                                : std::vector<Path>();
  const IsExcluded cannot_match = [&](const Path& path, const std::string& /*relative*/) {
    return !glob.may_match_below(path) && !glob.matches(path);
  };
  const Progress progress = [&](const Path& folder) { return glob.steps_reached(folder); };
  std::vector<Path> files;
  for (const FoundPath& file : walk_for_pattern(glob.start(), progress, cannot_match).files) {
    if (glob.matches(file.path) && file.name != policy_name &&
        kind_by_name(file.name) != FileKind::certificate)
      files.push_back(file.path);
  }
  return files;
}

}  // namespace

Path named_place_of(const Path& path) {
  const Path named = absolute_path(path);
  const auto top = top_of_work_tree(named);
  return absolute_path(top ? real_path(*top) / named.lexically_relative(*top) : real_path(path));
}

Path place_of(const Path& path) {
  const Path named = named_place_of(path);
  const Path real = absolute_path(real_path(path));
  return is_under(real.native(), top_of_work_tree(named).value_or("/").native()) ? real : named;
}

std::vector<Path> policy_places(const Path& folder) {
  const Path top = top_of_work_tree(folder).value_or(folder);
  std::vector<Path> places{folder / policy_name};
  for (Path above = folder; above != top; places.push_back(above / policy_name))
    above = above.parent_path();
  return places;
}

Policies::Policies(const CheckOptions& options, Files& files) : options_(options) {
  for (const Path& path : options.paths) {
    std::error_code error;
    const bool is_folder = path != "-" && is_directory(path, error);
    Argument& argument = arguments_.emplace_back(
        Argument{path, is_folder ? place_of(path) : place_of(path.parent_path()) / path.filename(),
                 is_folder});
    if (options.policy) {
      argument.policy = &read(*options.policy, files);
    } else if (!options.no_policy) {
      const std::vector<Path> places = policy_places(argument.folder());
      const auto found = std::ranges::find_if(places, is_there);
      if (found != places.end()) argument.policy = &read(shown_path(*found), files);
    }
  }
  for (const Policy& policy : policies_) {
    for (const PolicyEntry& entry : policy.entries)
      match(entries_.emplace_back(Matched{policy, entry}));
  }
}

const Policy& Policies::read(const Path& path, Files& files) {
  const auto known = std::ranges::find(policies_, path.string(), &Policy::file);
  if (known != policies_.end()) return *known;
  const Policy& policy = policies_.emplace_back(
      read_policy(options_.policy ? files.read_argument(path) : files.read(path),
                  place_of(path.parent_path())));
  files.protect(path, Files::Input::model);  // so that not even an update replaces it
  for (const PolicyEntry& entry : policy.entries) {
    for (const std::string& name : entry.targets) {
      try {
        if (targets_.contains(name)) continue;

        targets_.emplace(
            name, audit::read_target(audit::is_built_in(name) ? audit::built_in_target(name)
                                                              : files.read(shown_path(name))));
      } catch (const Refusal& refusal) {
        throw Refusal(refusal.message())
            .at(entry.pointer + "/targets", Position{entry.line})
            .in_file(policy.file);
      }
    }
  }
  return policy;
}

std::optional<std::pair<std::size_t, Path>> Policies::find_inside(const Path& place) const {
  const Path real = real_place(place);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    for (const Path& path : {place, real}) {
      if (arguments_[i].is_folder && is_under(path.native(), arguments_[i].place.native()))
        return std::pair(i, path.lexically_relative(arguments_[i].place));
    }
  }
  return std::nullopt;
}

void Policies::match(Matched& matched) {
  const Policy& policy = matched.policy;
  const Glob glob(policy.folder, matched.entry.pattern);
  matched.is_inside = is_inside(glob.start());
  // A stranger's policy must not lead the search over the whole machine.
  const Path root = top_of_work_tree(policy.folder).value_or(policy.folder);
  if (!options_.policy && !matched.is_inside && !is_under(glob.start().native(), root.native()))
    return;

  for (const Path& place : files_matching(glob)) {
    by_real_path_.emplace(real_path(place), &matched);
    if (const auto identity = identity_of(place)) by_identity_.emplace(*identity, &matched);
    const auto inside = find_inside(place);
    if (!inside) continue;
    const auto& [argument, relative] = *inside;
    const Path path = (arguments_[argument].path / relative).lexically_normal();
    if (!excludes(place)) {
      matched.files.push_back(
          {{path, real_path(place.parent_path()), place.filename()}, argument, Scope::required});
    } else {
      matched.excluded.push_back(path);
    }
  }
}

bool Policies::excludes(const Path& place) const {
  const auto inside = find_inside(place);
  if (!inside) return false;
  const Path& folder = arguments_[inside->first].path;
  const IsExcluded is_excluded = exclusions(folder, inside->first);
  Path above = inside->second;
  while (!above.empty() && !is_excluded(folder / above, above)) above = above.parent_path();
  return !above.empty();
}

IsExcluded Policies::exclusions(const Path& folder, std::size_t argument) const {
  const Policy* policy = arguments_.at(argument).policy;
  const bool has_globs = policy != nullptr && !policy->excluded.empty();
  return [this, policy, place = has_globs ? place_of(folder) : Path()](
             const Path& path, const std::string& relative) {
    return (!place.empty() && policy->excludes(place / relative)) ||
           std::ranges::any_of(options_.excluded, [&](const std::string& glob) {
             return is_excluded_by(glob, relative) || is_excluded_by(glob, path.lexically_normal());
           });
  };
}

std::vector<const Policies::Matched*> Policies::entries_for(std::span<const Path> files) const {
  std::vector<const Matched*> found;
  const auto add = [&](const auto& matches) {
    for (auto [one, end] = matches; one != end; ++one) {
      if (std::ranges::count(found, one->second) == 0) found.push_back(one->second);
    }
  };
  for (const Path& file : by_real_path_.empty() ? std::span<const Path>() : files) {
    add(by_real_path_.equal_range(real_path(file)));
    // A hard link to a part of a set is taken for that part, and is no model of its own.
    if (const auto identity = &file == &files.front() ? std::nullopt : identity_of(file))
      add(by_identity_.equal_range(*identity));
  }
  return found;
}

}  // namespace wai::certifier
