// From the paths that the user named to the files that may matter.
#pragma once

#include "certifier/check/check.hpp"

namespace wai::certifier {

// Why a file is looked at.
enum class Scope : std::uint8_t {
  beside,    // it may be the partner of a named file in its folder
  below,     // it may be the certificate of an entry of a named index
  searched,  // it is in a named folder
  named,
};

struct Location {
  Path path{};               // as the user would write it
  std::string folder{};      // the same for every way to reach that folder
  std::string name{};        // in that folder
  std::size_t argument = 0;  // the position of the PATH that led to it
  Scope scope = Scope::named;

  bool is_judged() const { return scope >= Scope::searched; }
};

struct Search {
  std::vector<Location> files;
  std::vector<Refusal> unreadable_folders;
};

// A pipe is in a folder of its own.
Location locate_named_file(const Path& path, std::size_t argument);

// Adds the files of a folder and, unless the scope is `beside`, of those below it, in a fixed
// order.
void search_folder(const Path& folder, std::size_t argument, Scope scope,
                   std::span<const std::string> excluded, Search& found);

}  // namespace wai::certifier
