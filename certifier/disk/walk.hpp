// The one walk of a folder.
#pragma once

#include "certifier/system/files.hpp"

namespace wai::certifier {

struct FoundPath {
  Path path{};           // as the user would write it
  std::string folder{};  // the same for every way to reach that folder
  std::string name{};    // in that folder
};

struct Walk {
  std::vector<FoundPath> files;
  std::vector<Refusal> unreadable_folders;
};

enum class Depth : std::uint8_t { one_folder, all_below };

// In a fixed order. It enters no folder twice, and leaves out dot folders, our own temporary files
// and whatever matches one of the `excluded` patterns.
Walk walk(const Path& folder, Depth depth, std::span<const std::string> excluded = {});

}  // namespace wai::certifier
