// What the gate asks of Git. `git` is run with a list of arguments, and never through a shell.
#pragma once

#include <set>

#include "certifier/system/files.hpp"

namespace wai::certifier {

// The nearest folder with a .git, from this absolute one upwards.
std::optional<Path> top_of_work_tree(Path folder);

// Those of these files and folders that Git ignores; none if it cannot be asked. Each is an
// absolute path with no link before its last name.
std::set<Path> ignored_by_git(std::span<const Path> paths);

// Paths lead from the top of the work tree. Each function throws a Refusal with Git's own words.
class Repository {
 public:
  explicit Repository(Path top) : top_(std::move(top)) {}

  const Path& top() const { return top_; }

  // The files and submodules that the next commit would hold.
  std::set<std::string> staged() const;
  // Those of them that are otherwise in the work tree.
  std::set<std::string> changed_since_staging() const;

  // The object name of each file at a revision, by its path. No file is read.
  struct Tree {
    std::map<std::string, std::string> files;
    std::map<std::string, std::string> links;
  };
  Tree tree_at(const std::string& revision) const;
  // Null for an object that this clone lacks.
  std::vector<SharedBlob> read(std::span<const std::string> objects) const;

 private:
  Path top_;
};

}  // namespace wai::certifier
