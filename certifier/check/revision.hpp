// The files of a Git revision, by the absolute paths that they have in the work tree.
#pragma once

#include "certifier/system/git.hpp"

namespace wai::certifier {

// Each function throws a Refusal.
class Revision {
 public:
  Revision(const Path& top, const std::string& name);

  const Path& top() const { return repository_.top(); }
  // Its regular files, with their objects' names.
  const std::map<Path, std::string>& files() const { return files_; }

  // The regular file that this path led to, through the links of that revision.
  std::optional<Path> find(Path place) const;
  // One that this clone lacks has no blob.
  std::vector<File> read(std::span<const Path> places) const;

 private:
  Repository repository_;
  std::map<Path, std::string> files_;
  std::map<Path, Path> links_;
};

}  // namespace wai::certifier
