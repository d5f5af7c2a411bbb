#include "certifier/conformance/index.hpp"

#include <fmt/core.h>

#include "certifier/conformance/rules.hpp"
#include "certifier/limits.hpp"
#include "certifier/series.hpp"

namespace wai::certifier::conformance {
namespace {

using report::Finding;
using report::Outcome;

Path default_root(const Path& file) {
  std::error_code error;
  const Path folder = weakly_canonical(absolute(file, error).parent_path(), error);
  for (Path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == "ops-conformance") return proximate(above.parent_path(), error);
  }
  return file.parent_path();
}

// "jpegai-int/1" has the form "lower_jpegai".
std::string form_of(const std::string& lowering) {
  return "lower_" + lowering.substr(0, lowering.find_first_of("-/"));
}

// What the entries of one index share.
struct Entries {
  Series series{};
  LineEndHints hints{};
};

std::vector<Finding> judge_entry(const Model& model, Entries& entries, JudgedIndex& index) {
  const Manifest& manifest = model.manifest;
  Series& series = entries.series;
  series.certify(model, Listing::space);
  for (std::size_t i = 0; i < series.roles().size(); ++i) {
    index.roles.push_back({form_of(manifest.lowering), manifest.name.value_or(""),
                           series.roles()[i].name, series.graph_digests()[i], manifest.synthetic});
  }
  std::vector<Finding> findings = series.judge_claims(model, entries.hints);
  if (!manifest.claimed_digest || !manifest.claimed_roles) {
    findings.push_back({.rule = index_rule,
                        .outcome = Outcome::fails,
                        .message = "an entry of an index must have both set_sha256 and roles"});
  }
  return findings;
}

Finding unreadable(const Refusal& refusal, const Path& file) {
  return {.rule = input_rule,
          .outcome = Outcome::error,
          .file = file.string(),
          .message = refusal.file() == file.string() ? refusal.detail() : refusal.message()};
}

void add_entry(const json::Value& entry, const Path& file, const Path& root, ModelFiles& files,
               Entries& entries, JudgedIndex& index) {
  const std::string pointer = fmt::format("/sets/{}", index.sets++);
  std::string name = pointer;
  std::vector<Finding> findings;
  try {
    const Manifest manifest = read_manifest(entry);
    name = manifest.name.value_or(pointer);
    findings = judge_entry(open_manifest(manifest, file.string(), root, files), entries, index);
  } catch (const Refusal& refusal) {
    findings = {unreadable(refusal, file)};
    index.complete = false;
  }
  bool holds = true;
  for (Finding& finding : findings) {
    finding.file = file.string();
    finding.message = fmt::format("set {}: {}", name, finding.message);
    finding.pointer = pointer + finding.pointer.value_or("");
    holds = holds && finding.outcome == Outcome::holds;
    index.findings.push_back(std::move(finding));
  }
  if (holds) ++index.sets_that_hold;
}

Finding lowering_finding(Outcome outcome, std::string message) {
  return {.rule = lowering_rule, .outcome = outcome, .message = std::move(message)};
}

}  // namespace

JudgedIndex judge_index(const Path& file, const std::optional<Path>& root, ModelFiles& files) {
  JudgedIndex index;
  try {
    const auto document = read_json(files.read(file), file.string());
    const Path from = root.value_or(default_root(file));
    Entries entries;
    for (const json::Value& entry : index_entries(document->root())) {
      add_entry(entry, file, from, files, entries, index);
    }
  } catch (const Refusal& refusal) {
    index.findings.push_back(unreadable(refusal, file));
    index.complete = false;
  }
  return index;
}

bool LoweringRule::applies_to(const Path& file) {
  return file.filename().string().starts_with("lower_");
}

LoweringRule::LoweringRule(const Path& file, const JudgedIndex* index)
    : form_(file.stem()), index_(index), seen_(index != nullptr ? index->roles.size() : 0) {
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    if (index_->roles[i].form == form_) by_prefix_.emplace(index_->roles[i].prefix(), i);
  }
}

std::optional<std::size_t> LoweringRule::role_named_by(std::string_view id) const {
  // A set's name and a role may hold slashes too.
  id = id.substr(0, form_.size() + 2 * limits::name_bytes + 3);
  std::optional<std::size_t> first;
  for (std::size_t end = id.find('/'); end != id.npos; end = id.find('/', end + 1)) {
    const auto found = by_prefix_.find(id.substr(0, end + 1));
    if (found != by_prefix_.end()) first = std::min(first.value_or(found->second), found->second);
  }
  return first;
}

std::optional<Finding> LoweringRule::judge(std::string_view id, Bytes graph) {
  if (index_ == nullptr) {
    return lowering_finding(Outcome::undetermined,
                            "there is no ../certificates/index.json to find its set in");
  }
  if (const auto position = role_named_by(id)) {
    const LoweredRole& lowered = index_->roles[*position];
    seen_[*position] = true;
    if (sha256(graph) == lowered.sha256) return std::nullopt;
    return lowering_finding(
        Outcome::fails,
        fmt::format("its graph is not role {} of set {} as lowered", lowered.role, lowered.set));
  }
  if (!index_->complete) {
    return lowering_finding(Outcome::undetermined,
                            "its id names no role among the sets that could be read");
  }
  return lowering_finding(
      Outcome::fails,
      fmt::format(
          "its id must start with {}/<set name>/<role>/, for a set of that form in the index",
          form_));
}

std::vector<Finding> LoweringRule::finish() const {
  std::vector<Finding> missing;
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    const LoweredRole& lowered = index_->roles[i];
    if (seen_[i] || !lowered.synthetic || lowered.form != form_) continue;
    missing.push_back(lowering_finding(
        Outcome::fails, fmt::format("role {} of the synthetic set {} has no vector {}...",
                                    lowered.role, lowered.set, lowered.prefix())));
  }
  return missing;
}

}  // namespace wai::certifier::conformance
