// What a policy asks of the models that were found.
#include <fmt/format.h>

#include "certifier/audit/audit.hpp"
#include "certifier/audit/matrix.hpp"
#include "certifier/check/gate.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

// The gate has said already what is not imported.
std::vector<Finding> findings_on(const audit::Target& target, const report::Report& audited) {
  std::vector<Finding> findings = audit::findings_of(audited, target.name);
  std::erase_if(findings, [](const Finding& one) { return one.rule == not_imported_rule; });
  for (Finding& finding : std::span(findings).subspan(1))
    finding.message = fmt::format("on {}, {}", target.name, finding.message);
  return findings;
}

std::string first_and_more(std::span<const Path> paths) {
  return paths.front().string() +
         (paths.size() == 1 ? "" : fmt::format(" and {} more", paths.size() - 1));
}

}  // namespace

Requirements::Requirements(const FoundModel& model, const CheckOptions& options,
                           const Policies& policies)
    : entries(policies.entries_for(model.files())),
      profile(std::min(options.required, model.manifest.required)),
      left_out(options.left_out) {
  for (const Policies::Matched* one : entries) {
    profile = std::min(profile, one->entry.required.value_or(profile));
    append(left_out, one->entry.left_out);
  }
}

const Policies::Matched* Requirements::met_by(const report::Verdict& verdict) const {
  const auto found = std::ranges::find_if(entries, [&](const Policies::Matched* one) {
    return one->entry.required && !verdict.unmet(*one->entry.required);
  });
  return found == entries.end() || verdict.unmet(profile) ? nullptr : *found;
}

std::vector<Finding> judge_targets(const Pair& pair, const Requirements& asked, const Gate& gate) {
  std::vector<Finding> findings;
  std::optional<Model> model;
  std::set<std::string> audited;
  for (const Policies::Matched* one : asked.entries) {
    const PolicyEntry& entry = one->entry;
    for (const std::string& name : entry.targets) {
      const std::string command =
          Remedies(pair, gate.options).audit_command(name, entry, asked.left_out);
      if (!audited.insert(command).second) continue;
      audit::Target target = gate.policies.target(name);
      target.headroom = entry.headroom;
      audit::Settings settings = gate.options.audit_settings();
      settings.input_ranges = entry.input_ranges;
      std::vector<Finding> own;
      try {
        if (!model) model.emplace(gate.examiner.open(*pair.model).set);
        own = findings_on(target,
                          audit_model(*model, {.left_out = asked.left_out}, target, {}, settings));
      } catch (const Refusal& refusal) {
        own = {{.rule = rules::policy,
                .outcome = Outcome::error,
                .message = fmt::format("{}, line {}, cannot be judged: {}", one->policy.file,
                                       entry.line, refusal.message())}};
      }
      if (own.front().outcome != Outcome::holds)
        own.front().remedy = "to see the whole audit: " + command;
      append(findings, std::move(own));
    }
  }
  for (Finding& finding : findings) finding.file = argument_name(pair.model->where.path);
  return findings;
}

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
          "restore the model or, if the change is meant, correct or remove that entry. A folder "
          "matches only if it has a set.json");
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
