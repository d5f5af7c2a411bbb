// What is said of the policy itself: entries that match nothing, and policies that are not used.
#include <fmt/format.h>

#include "certifier/check/gate.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

std::string first_and_more(std::span<const Path> paths) {
  return paths.front().string() +
         (paths.size() == 1 ? "" : fmt::format(" and {} more", paths.size() - 1));
}

}  // namespace

std::vector<Finding> judge_entries(std::span<const Pair> pairs, const Policies& policies) {
  std::set<const Policies::Matched*> used;
  for (const Pair& pair : pairs) {
    if (!pair.model && !pair.certificate->refusal) continue;
    for (const Policies::Matched* one : policies.entries_for(
             pair.model ? pair.model->files() : std::vector{pair.certificate->where.path}))
      used.insert(one);
  }
  std::vector<Finding> findings;
  for (const Policies::Matched& one : policies.entries()) {
    const auto add = [&](Outcome outcome, const std::string& what, std::string remedy) {
      findings.push_back({.rule = rules::policy,
                          .outcome = outcome,
                          .file = one.policy.file,
                          .message = fmt::format("the entry \"{}\" {}",
                                                 report::shortened(one.entry.path, 200), what),
                          .remedy = std::move(remedy),
                          .line = one.entry.line,
                          .pointer = one.entry.pointer,
                          .is_condition = outcome == Outcome::holds});
    };
    if (!one.excluded.empty() && one.files.empty()) {
      add(Outcome::error,
          fmt::format("needs {}, but that is excluded", first_and_more(one.excluded)),
          "remove the entry, or else the glob in \"exclude\" or --exclude that contradicts it");
    } else if (one.is_inside && !used.contains(&one)) {
      add(Outcome::fails, "matches no model, so one that the policy needs was deleted or moved",
          "restore the model or, if the change is meant, correct or remove that entry. Paths start "
          "from the policy's folder, and a folder matches only if it has a set.json");
    } else if (!one.excluded.empty()) {
      add(Outcome::holds,
          fmt::format("is not applied to {}, which is excluded", first_and_more(one.excluded)), "");
    }
  }
  return findings;
}

std::vector<std::string> policy_notes(const Inventory& inventory, const Policies& policies) {
  std::vector<std::string> notes;
  for (const Policy& policy : policies.all()) {
    const auto outside =
        std::ranges::count_if(policies.entries(), [&](const Policies::Matched& one) {
          return &one.policy == &policy && !one.is_inside && one.files.empty();
        });
    notes.push_back(fmt::format(
        "{} is used{}.", policy.file,
        outside == 0 ? ""
                     : fmt::format("; of its entries, {} may lie outside the paths that were named",
                                   outside)));
    for (const PolicyEntry& entry : policy.entries) {
      if (!entry.input_ranges.empty() && entry.targets.empty())
        notes.push_back(
            fmt::format("The input_range at line {} changes nothing, because only \"targets\" and "
                        "\"headroom\" use it.",
                        entry.line));
    }
  }
  for (const Path& other : inventory.policy_files) {
    if (std::ranges::count(policies.all(), place_of(other.parent_path()), &Policy::folder) == 0)
      notes.push_back(
          fmt::format("{} is not used; a policy counts only for the paths in or below its folder.",
                      other.string()));
  }
  return notes;
}

}  // namespace wai::certifier
