// What the next commit would hold of the files in a work tree, for --staged.
#pragma once

#include "certifier/system/git.hpp"

namespace wai::certifier {

class Staging {
 public:
  enum class State : std::uint8_t { staged, changed_since, ignored, untracked };

  // Throws a Refusal.
  explicit Staging(const Repository& repository)
      : top_(repository.top()),
        staged_(repository.staged()),
        changed_(repository.changed_since_staging()) {}

  // Each is an absolute path with no link before its last name. One that is outside the work tree,
  // or in a submodule, counts as staged.
  std::vector<State> states_of(std::span<const Path> files) const;
  // Those that are staged, and have gone from the work tree.
  std::vector<Path> missing() const;

 private:
  Path top_;
  std::set<std::string> staged_;
  std::set<std::string> changed_;
};

}  // namespace wai::certifier
