#include "certifier/conformance/index.hpp"

#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/claims/cache.hpp"

namespace wai::certifier::conformance {
namespace {

using report::Finding;
using report::Outcome;

// "jpegai-int/1" has the form "lower_jpegai".
std::string form_of(const std::string& lowering) {
  return "lower_" + lowering.substr(0, lowering.find_first_of("-/"));
}

// What the entries of one index share.
struct Entries {
  Origin origin;
  const Options& options;
  Files& files;
  TextChanges text_changes{};
  CertificateCache cache{files, text_changes};
  std::map<std::string, SharedBlob> graphs{};  // by digest, so that sets share the equal ones
};

void keep_graphs(const ListedSet& set, const report::Certificate& certificate, Entries& entries,
                 JudgedIndex& index) {
  const std::vector<Role>& roles = entries.cache.last_roles();
  const auto& paths = set.manifest().claimed_roles;
  const auto is_graph = [](const std::string& path) { return path.ends_with(".whg1"); };
  if (!paths || paths->size() != roles.size() || !std::ranges::all_of(*paths, is_graph)) {
    index.sets_without_graphs.push_back(set.manifest().name.value_or(set.pointer()));
    return;
  }
  for (std::size_t i = 0; i < roles.size(); ++i) {
    SharedBlob& graph = entries.graphs[certificate.roles[i].graph->digest];
    if (!graph) graph = Blob::copy_of(roles[i].bytes.joined());
    index.graphs.emplace_back(set.folder() / paths->at(i), graph);
  }
}

std::vector<Finding> judge_entry(const ListedSet& set, Entries& entries, JudgedIndex& index) {
  const Manifest& manifest = set.manifest();
  const Recomputed recomputed =
      entries.cache.recompute(open_set(set, entries.files), Listing::space);
  for (const auto& [role, graph] : recomputed.certificate.roles) {
    index.roles.push_back({form_of(manifest.lowering), manifest.name.value_or(""), role,
                           graph->digest, manifest.synthetic});
  }
  append(index.notes, recomputed.notes);
  if (entries.options.write_to) keep_graphs(set, recomputed.certificate, entries, index);
  std::vector<Finding> findings = recomputed.claims.findings;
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
          .message = refusal.file == file.string() ? refusal.detail() : refusal.message()};
}

void add_entry(const json::Value& entry, const Path& file, Entries& entries, JudgedIndex& index) {
  const std::string pointer = fmt::format("/sets/{}", index.sets++);
  std::string name = pointer;
  std::vector<Finding> findings;
  try {
    const Manifest manifest = read_manifest(entry);
    name = manifest.name.value_or(pointer);
    findings =
        judge_entry(ListedSet(manifest, entries.origin, pointer, entries.files), entries, index);
  } catch (const Refusal& refusal) {
    findings = {unreadable(refusal, file)};
    index.sets_without_graphs.push_back(name);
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

JudgedIndex judge_index(const Path& file, const RootChoice& root, const Options& options,
                        Files& files) {
  JudgedIndex index;
  try {
    const auto document = read_json(files.read(file));
    Entries entries{origin_of_index(file, root), options, files};
    for (const json::Value& entry : read_index(document->root()).entries) {
      add_entry(entry, file, entries, index);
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
