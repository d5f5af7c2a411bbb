// The one walk of a folder.
#pragma once

#include "certifier/system/files.hpp"

namespace wai::certifier {

struct FoundPath {
  Path path{};           // as the user would write it
  std::string folder{};  // the same for every way to reach that folder
  std::string name{};    // in that folder

  // With no link before its own name.
  Path place() const { return Path(folder) / name; }
};

struct Walk {
  std::vector<FoundPath> files;
  std::vector<FoundPath> dangling_links;   // which are among the files too
  std::vector<FoundPath> temporary_files;  // our own, which are not
  std::vector<std::pair<FoundPath, Refusal>> unreadable_folders;
};

// Is given a file or folder as the user would write it, and its path from where the walk began.
using IsExcluded = std::function<bool(const Path& path, const std::string& relative)>;

// Whether a pattern, as --exclude takes it, matches this path or its last name. One that starts
// with '/' matches only the whole path.
bool is_excluded_by(std::string_view glob, const std::string& path);

enum class Depth : std::uint8_t { one_folder, all_below };

// In a fixed order. It enters no folder twice, and leaves out dot folders.
Walk walk(const Path& folder, Depth depth, const IsExcluded& is_excluded = {});

// How far a pattern has got at a folder.
using Progress = std::function<std::vector<bool>(const Path& folder)>;

// For a pattern, which may name a dot folder, and may match a linked folder by only one of its
// names. It enters a folder once for each progress that it is reached with.
Walk walk_for_pattern(const Path& folder, const Progress& progress, const IsExcluded& is_excluded);

}  // namespace wai::certifier
