// A conformance folder's index, and the lower_* vectors that must agree with it.
#pragma once

#include "certifier/conformance/conformance.hpp"
#include "certifier/disk/root.hpp"
#include "report/report.hpp"

namespace wai::certifier::conformance {

// One role of one entry, as lowered.
struct LoweredRole {
  std::string form;  // "lower_whm1"
  std::string set;
  std::string role;
  std::string sha256;
  bool synthetic = false;

  // How the id of a vector for it starts.
  std::string prefix() const { return form + "/" + set + "/" + role + "/"; }
};

struct JudgedIndex {
  std::vector<report::Finding> findings;
  std::vector<std::string> notes;  // on ignored members
  std::size_t sets = 0;
  std::size_t sets_that_hold = 0;
  std::vector<LoweredRole> roles;
  bool complete = true;  // every entry could be lowered
  // For --write: each lowered graph with the path that the index gives it.
  std::vector<std::pair<Path, SharedBlob>> graphs;
  std::vector<std::string> sets_without_graphs;
};

// Judges each entry's digest and role graphs.
JudgedIndex judge_index(const Path& file, const RootChoice& root, const Options& options,
                        Files& files);

// The rule of one file, graphs/lower_<form>.jsonl.
class LoweringRule {
 public:
  static bool applies_to(const Path& file);

  // `index` is null if there is none.
  LoweringRule(const Path& file, const JudgedIndex* index);

  std::optional<report::Finding> judge(std::string_view id, Bytes graph);
  // After the last vector: each synthetic role of this form that had none.
  std::vector<report::Finding> finish() const;

 private:
  // The first role whose prefix the id starts with.
  std::optional<std::size_t> role_named_by(std::string_view id) const;

  std::string form_;
  const JudgedIndex* index_;
  std::vector<bool> seen_;
  std::map<std::string, std::size_t, std::less<>> by_prefix_;
};

}  // namespace wai::certifier::conformance
