// wai-certify.json, which states what a repository requires of its models.
#pragma once

#include "certifier/analysis/input_range.hpp"
#include "certifier/model/omissions.hpp"
#include "certifier/system/files.hpp"
#include "certifier/target/target.hpp"

namespace wai::certifier {

constexpr std::string_view policy_name = "wai-certify.json";

struct PolicyEntry {
  std::string path;  // as it is written
  Path pattern;      // the same, from the policy's folder
  std::string pointer;
  std::size_t line = 1;

  std::optional<bounds::Profile> required{};
  // Built-in names and absolute paths. It has acc32 if the entry asks for headroom and no target.
  std::vector<std::string> targets{};
  Bits headroom{};
  LeftOutTypes left_out{};
  audit::InputRanges input_ranges{};
};

struct Policy {
  std::string file{};  // for messages
  Path folder{};       // absolute
  std::vector<std::string> excluded{};
  std::vector<PolicyEntry> entries{};

  // Whether `exclude` names this very file or folder, which is an absolute path.
  bool excludes(const Path& path) const;
};

// Throws a Refusal that names the file.
Policy read_policy(const File& file, const Path& folder);

// Paths from a policy's folder, which are matched by their names alone. `*` stays within one name,
// and `**` stands for any folders.
class Glob {
 public:
  explicit Glob(const Path& folder, const Path& pattern);

  // The folder or file that all matches lie in, or are.
  const Path& start() const { return start_; }
  // A folder stands for the set.json in it.
  bool matches(const Path& file) const;
  bool may_match_below(const Path& folder) const;

  // For each count of the pattern's steps, whether the path can end after so many.
  std::vector<bool> steps_reached(const Path& path) const;

 private:
  Path start_;
  std::vector<std::string> steps_;
};

}  // namespace wai::certifier
