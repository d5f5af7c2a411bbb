// disk/ leads from the paths that a user names to sets and targets in memory; start here. root.hpp
// keeps the paths in a stranger's set.json from leading anywhere else, and walk.hpp is the one walk
// of a folder. Everything here throws a Refusal that names the file.
#pragma once

#include "certifier/disk/root.hpp"
#include "certifier/set/set.hpp"
#include "certifier/target/target.hpp"

namespace wai::certifier {

struct NamedFile {
  Path path;
  File content;  // recognised
};

// A folder stands for the set.json in it; any other path for itself.
Path file_meant_by(const Path& argument);
NamedFile read_named_file(const Path& argument, Files& files);

struct OpenedSet {
  Set set;
  std::optional<ListedSet> listed;  // unless it is a bare graph or a lone member

  std::string claimed_digest() const {
    return listed ? listed->manifest().claimed_digest.value_or("") : "";
  }
  bounds::Profile required_profile() const {
    return listed ? listed->manifest().required : bounds::Profile::acc64;
  }
};

// set_of_lone_file(), with any external data read from beside it.
Set open_lone_file(const NamedFile& file, const std::optional<std::string>& capability,
                   Files& files);
// A set.json, a bare graph, or the lone member of a one-member lowering, which needs `capability`.
OpenedSet open_set(const NamedFile& file, const std::optional<std::string>& capability,
                   const RootChoice& root, Files& files);
// Reads the members.
OpenedSet open_set(const ListedSet& listed, Files& files);

// A built-in's name, or else a file's path.
audit::Target open_target(const std::string& name_or_path, Files& files);
// The same for several, each once. "all" stands for every built-in one.
std::vector<audit::Target> open_targets(const std::vector<std::string>& names_or_paths,
                                        Files& files);

}  // namespace wai::certifier
