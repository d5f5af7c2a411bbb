// The policies that govern a check's PATHs, and the files that their entries match.
#pragma once

#include <list>

#include "certifier/check/check.hpp"
#include "certifier/check/find/identify.hpp"
#include "certifier/check/policy.hpp"

namespace wai::certifier {

// Absolute, and with no link above the top of its work tree.
Path named_place_of(const Path& path);
// Absolute and real, unless a link leads out of the work tree that the path is named in.
Path place_of(const Path& path);

// Where a policy for this folder may lie, the nearest first.
std::vector<Path> policy_places(const Path& folder);

class Policies {
 public:
  // One PATH.
  struct Argument {
    Path path;
    Path place;
    bool is_folder;
    const Policy* policy = nullptr;

    Path folder() const { return is_folder ? place : place.parent_path(); }
  };

  // One entry, and what it matches inside the PATHs.
  struct Matched {
    const Policy& policy;
    const PolicyEntry& entry;
    bool is_inside = false;  // all that it could match
    std::vector<FoundFile> files{};
    std::vector<Path> excluded{};
  };

  // Throws a Refusal if a policy, or a target that it names, cannot be read.
  Policies(const CheckOptions& options, Files& files);
  Policies(const Policies&) = delete;
  Policies& operator=(const Policies&) = delete;

  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::list<Policy>& all() const { return policies_; }
  const std::list<Matched>& entries() const { return entries_; }
  // By built-in name, or by absolute path.
  const std::map<std::string, audit::Target>& targets() const { return targets_; }

  // For a walk of this folder, which that PATH led to.
  IsExcluded exclusions(const Path& folder, std::size_t argument) const;
  // Whether it lies in a folder among the PATHs, and is excluded there.
  bool excludes(const Path& place) const;
  bool is_inside(const Path& place) const { return find_inside(place).has_value(); }
  // Those that match any of a model's files, each once. Its own file comes first.
  std::vector<const Matched*> entries_for(std::span<const Path> files) const;

 private:
  const Policy& read(const Path& path, Files& files);
  void match(Matched& matched);
  // The folder among the PATHs that holds it, and the way from there.
  std::optional<std::pair<std::size_t, Path>> find_inside(const Path& place) const;

  const CheckOptions& options_;
  std::vector<Argument> arguments_;
  std::list<Policy> policies_;
  std::list<Matched> entries_;
  std::map<std::string, audit::Target> targets_;
  std::multimap<Path, const Matched*> by_real_path_;
  std::multimap<FileIdentity, const Matched*> by_identity_;
};

}  // namespace wai::certifier
