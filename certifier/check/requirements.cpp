// What a policy asks of the models that were found.
#include <fmt/format.h>

#include "certifier/audit/audit.hpp"
#include "certifier/audit/matrix.hpp"
#include "certifier/check/gate.hpp"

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
      if (!audited.insert(name + '\n' + command).second) continue;
      audit::Target target = gate.policies.targets().at(name);
      target.headroom = entry.headroom;
      audit::Settings settings = gate.options.audit_settings();
      settings.input_ranges = entry.input_ranges;
      std::vector<Finding> own;
      try {
        if (!model) model.emplace(gate.examiner.open(*pair.model).set);
        own = findings_on(target,
                          audit_model(*model, {.left_out = asked.left_out}, target,
                                      {Remedies(pair, gate.options).model_words()}, settings));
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

}  // namespace wai::certifier
