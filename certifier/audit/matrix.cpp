#include "certifier/audit/matrix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/conditions/objection.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model/omissions.hpp"
#include "certifier/set/ignored.hpp"
#include "report/printable.hpp"

namespace wai::audit {
namespace {

using report::Cell;
using report::Finding;
using report::Outcome;

constexpr report::Rule unreadable{"unreadable",
                                  "the model cannot be read, or cannot be audited as it is asked"};

// The rule that its headline names or, if it holds, each condition of that.
std::vector<report::Rule> causes_of(const report::Report& audit) {
  const Finding& worst = *std::ranges::max_element(audit.findings, {}, [](const Finding& one) {
    return std::pair(one.outcome, one.rule != rules::check_policy);
  });
  if (worst.outcome == Outcome::holds) return audit.conditions;
  return {worst.rule == certifier::not_imported_rule
              ? report::Rule{worst.rule.name, "an operator cannot be imported"}
              : worst.rule};
}

std::string text_of(const Cell& cell) {
  const Outcome outcome = cell.audit->outcome();
  if (cell.causes.empty()) return std::string(name_of(outcome));
  std::vector<std::string_view> names;
  for (const report::Rule& cause : cell.causes) names.push_back(cause.name);
  return fmt::format("{}{} {}", name_of(outcome), outcome == Outcome::holds ? " with" : ":",
                     fmt::join(names, ", "));
}

// The longer side runs down the page.
report::Section table_of(const std::vector<Cell>& cells, std::size_t targets) {
  const std::size_t models = cells.size() / targets;
  const bool by_target = targets > models;
  report::Section table{
      .title = "Models by targets", .columns = {{by_target ? "target" : "model"}}, .leads = true};
  for (std::size_t row = 0; row < std::max(models, targets); ++row) {
    for (std::size_t column = 0; column < std::min(models, targets); ++column) {
      const std::size_t position = by_target ? column * targets + row : row * targets + column;
      const Cell& cell = cells[position];
      if (row == 0) table.columns.push_back({by_target ? cell.model : cell.target});
      if (column == 0) table.rows.push_back({by_target ? cell.target : cell.model});
      table.rows.back().push_back(text_of(cell));
      table.cells.push_back(position);
    }
  }
  return table;
}

std::string headline_of(const std::vector<Cell>& cells, std::span<const Target> targets,
                        const InputRanges& ranges) {
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(cells, outcome, [](const Cell& one) { return one.audit->outcome(); });
  };
  const auto conditional =
      std::ranges::count_if(cells, [](const Cell& one) { return !one.audit->conditions.empty(); });
  const Target& any = targets.front();
  const bool has_onnx =
      std::ranges::any_of(cells, [](const Cell& one) { return one.audit->is_about_sums; });
  std::string text = fmt::format(
      "Of {} on {}, {} of {} pairs can {}{}{}{}{}",
      report::counted(cells.size() / targets.size(), "model"),
      report::counted(targets.size(), "target"), count(Outcome::holds), cells.size(),
      has_onnx ? "be shown to hold" : "run exactly", any.allows_rewrites ? "" : " as they stand",
      ranges.empty() ? "" : " for " + words_of(ranges),
      any.headroom.value == 0
          ? ""
          : fmt::format(" with {} of headroom", report::counted(any.headroom.value, "bit")),
      conditional == 0 ? ""
                       : fmt::format(" ({} only on conditions that the table names)", conditional));
  for (const Outcome outcome : {Outcome::fails, Outcome::undetermined, Outcome::error}) {
    if (count(outcome) != 0)
      text += fmt::format(", {} {}", count(outcome),
                          outcome.choose("", "cannot be decided", "cannot", "cannot be judged"));
  }
  const Cell& worst =
      *std::ranges::max_element(cells, {}, [](const Cell& one) { return one.audit->outcome(); });
  return text +
         (worst.audit->outcome() == Outcome::holds
              ? "."
              : ". For example, " + report::shortened(worst.audit->headline, 300)) +
         (has_onnx
              ? " Of an ONNX model only the integer sums are judged, and no step in floating point."
              : "");
}

}  // namespace

AuditedModel refused_model(const std::string& name, const Refusal& refusal, std::size_t targets) {
  const report::Report report{.command = "audit",
                              .headline = refusal.in_file(name).message(),
                              .findings = {report::finding_of(refusal.in_file(name), unreadable)}};
  return {name, std::vector(targets, report)};
}

std::vector<Finding> findings_of(const report::Report& audit, const std::string& target) {
  const Outcome outcome = audit.outcome();
  std::vector<Finding> findings{{.rule = rules::target,
                                 .outcome = outcome,
                                 .file = audit.findings.at(0).file,
                                 .message = audit.headline,
                                 .is_condition = !audit.conditions.empty()}};
  const auto shown = std::ranges::find_if(
      audit.findings, [](const Finding& one) { return one.witness.has_value(); });
  if (shown != audit.findings.end())
    findings.front().message += " A witness is saved as " + *shown->witness;
  std::ranges::copy_if(audit.findings, std::back_inserter(findings), [&](const Finding& one) {
    return one.outcome == outcome && one.rule != rules::exact;
  });
  for (Finding& finding : findings) finding.target = target;
  return findings;
}

report::Report matrix_of(std::vector<AuditedModel> models, std::span<const Target> targets,
                         const InputRanges& ranges) {
  report::Report report{.command = "audit"};
  std::map<std::string_view, std::string_view> causes;
  std::map<std::string, std::set<std::string>> notes;  // by title
  for (AuditedModel& model : models) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const auto audit = std::make_shared<const report::Report>(std::move(model.audits.at(i)));
      const Cell& cell =
          report.matrix.emplace_back(Cell{model.name, targets[i].name, causes_of(*audit), audit});
      for (const report::Rule& cause : cell.causes) causes.emplace(cause.name, cause.description);
      for (Finding& finding : findings_of(*audit, targets[i].name)) {
        finding.subject = fmt::format("{} on {}", model.name, targets[i].name);
        finding.is_detail = finding.rule != rules::target;

        report.findings.push_back(std::move(finding));
      }
      for (const report::Section& section : audit->sections) {
        if (section.title == certifier::omissions_title)
          for (const std::string& line : section.lines)
            notes[section.title].insert(model.name + ": " + line);
        if (section.title == certifier::ignored_title)
          notes[section.title].insert(section.lines.begin(), section.lines.end());
      }
    }
  }
  report.headline = headline_of(report.matrix, targets, ranges);
  report.title = fmt::format(
      "Audit of {} on {}",
      models.size() == 1 ? models.front().name : report::counted(models.size(), "model"),
      targets.size() == 1 ? targets.front().name : report::counted(targets.size(), "target"));
  report.sections.push_back(table_of(report.matrix, targets.size()));
  report::Section legend{.leads = true};
  for (const auto& [name, description] : causes)
    legend.lines.push_back(fmt::format("{}: {}", name, description));
  if (!causes.empty()) report.sections.push_back(std::move(legend));
  for (const auto& [title, lines] : notes) report.add_notes(title, {lines.begin(), lines.end()});
  std::vector<std::string> assumed;
  for (const Target& target : targets) {
    for (const std::string& assumption : target.assumptions)
      assumed.push_back(target.name + ": " + assumption);
  }
  report.assumptions = assumed;
  report.add_notes("What the targets assume", std::move(assumed));
  return report;
}

}  // namespace wai::audit
