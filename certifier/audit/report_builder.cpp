#include "certifier/audit/report_builder.hpp"

#include <fmt/core.h>
#include <wai/certify.hpp>

#include <filesystem>

#include "certifier/audit/sections.hpp"
#include "certifier/audit/witness.hpp"
#include "report/printable.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t most_clauses = 6;
constexpr std::size_t most_witness_files = 1000;
constexpr std::size_t most_witness_bytes = std::size_t{1} << 28U;

std::string place_of(const Objection& objection, const Target& target) {
  std::string place;
  if (objection.channel) place += fmt::format(", channel {}", *objection.channel);
  if (objection.channels > 1) place += fmt::format(" and {} more", objection.channels - 1);
  if (objection.modes.size() == target.modes.size()) return place;
  for (const std::size_t mode : objection.modes)
    place += fmt::format(", mode {} ({})", mode + 1, target.modes[mode].title());
  return place;
}

std::string reasons_of(const Objection& objection) {
  std::string text;
  for (const std::string& clause : objection.clauses | std::views::take(most_clauses))
    text += (text.empty() ? "" : "; ") + clause;
  return objection.clauses.size() > most_clauses
             ? fmt::format("{}; and {} more of this kind", text,
                           objection.clauses.size() - most_clauses)
             : text;
}

}  // namespace

void ReportBuilder::add_witnesses(const Objection& objection, report::Finding& finding) {
  if (!names_.witness_folder) {
    finding.message += ". An input shows it, and --witness-dir DIR saves that";
    return;
  }
  if (audit_.witnesses.size() >= most_witness_files || witness_bytes_ >= most_witness_bytes) {
    finding.message += ". An input shows it, but the witnesses saved have reached their limit";
    return;
  }
  for (std::string& text :
       witness_texts(finding.graph.value(), finding.node.value(), objection.shown)) {
    const auto name_with = [&](std::size_t ordinal) {
      return witness_name(*finding.graph, *finding.node, finding.rule.name, ordinal);
    };
    const std::string name = name_with(witness_names_[name_with(0)]++);
    const std::string path = (std::filesystem::path(*names_.witness_folder) / name).string();
    finding.message += fmt::format("{} wai-certify run {} --input {} --trace",
                                   finding.witness ? " ;" : ". To replay it:", names_.model_words,
                                   report::shell_word(path));
    finding.witness = finding.witness.value_or(path);
    witness_bytes_ += text.size();
    audit_.witnesses.push_back({name, std::move(text)});
  }
}

report::Finding ReportBuilder::finding_of(const std::string& graph, const report::NodeFigures& node,
                                          const Objection& objection) {
  const auto if_any = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  const std::string_view lead_in =
      objection.rule.name == rules::unstated.name || objection.rule.name == rules::needs_model.name
          ? "To settle it"
          : "What would mend it";
  report::Finding finding{
      .rule = objection.rule,
      .outcome = objection.outcome,
      .subject = fmt::format("{}, graph {}", names_.file, graph),
      .file = names_.file,
      .message = fmt::format("node {} ({}){}: {}", node.id.value, node.op,
                             place_of(objection, target_), reasons_of(objection)),
      .graph = graph,
      .node = node.id,
      .key = if_any(objection.key),
      .expected = if_any(objection.expected),
      .actual = if_any(objection.actual)};
  if (!objection.remedy.empty()) {
    finding.remedy = fmt::format("{}{}: {}", lead_in,
                                 objection.rule.name == rules::accumulator.name
                                     ? fmt::format(" at node {}", node.id.value)
                                     : "",
                                 objection.remedy);
  }
  if (objection.shown.empty()) return finding;
  if (const std::string& key = objection.shown.front().key;
      key == "partial" || key == "offset.acc") {
    finding.message +=
        " (only the target forms this sum, so it follows from the node's input and weights and is "
        "in no trace)";
  }
  add_witnesses(objection, finding);
  return finding;
}

void ReportBuilder::add_graph(report::Chart chart, const Judgements& judgements) {
  std::vector<report::Finding>& findings = audit_.report.findings;
  const std::size_t findings_before = findings.size();
  for (report::NodeFigures& node : chart.nodes) {
    const Judgement& judgement = judgements[node.id];
    node.outcome = name_of(judgement.outcome);
    for (const Objection& objection : judgement.objections)
      findings.push_back(finding_of(chart.graph, node, objection));
    if (judgement.outcome > worst_node_.outcome) {
      const Objection& first = judgement.objections.front();
      const bool is_doubt = !judgement.fails() && !first.expected.empty();
      const bool may_differ = !judgement.fails() && first.rule.name == rules::rounding.name;
      worst_node_ = {
          judgement.outcome,
          fmt::format("at node {} ({}) {}{}", node.id.value, node.op,
                      is_doubt || may_differ ? "it is neither proved nor refuted that " : "",
                      first.rule.description)};
    }
    if (!judgement.holds()) continue;
    for (const Rewrite rewrite : judgement.rewrites) {
      rewrites_[rewrite].push_back(audit_.report.charts.empty()
                                       ? std::to_string(node.id.value)
                                       : fmt::format("{}:{}", chart.graph, node.id.value));
    }
  }
  if (findings.size() == findings_before) {
    findings.push_back(
        {.rule = rules::exact,
         .subject = fmt::format("{}, graph {}", names_.file, chart.graph),
         .file = names_.file,
         .message = fmt::format(
             "every condition of {} is met at {} {}, {}", target_.name,
             chart.nodes.size() == 1 ? "its" : "all", report::counted(chart.nodes.size(), "node"),
             basis_ == Basis::model ? "for every input" : "by the certificate's intervals"),
         .graph = chart.graph});
  }
  audit_.report.sections.push_back(headroom_section(chart));
  audit_.report.charts.push_back(std::move(chart));
}

void ReportBuilder::add_certificate_findings(std::vector<report::Finding> findings) {
  for (report::Finding& finding : findings) {
    if (finding.outcome > worst_of_certificate_.outcome)
      worst_of_certificate_ = {finding.outcome, finding.file};
    finding.subject = finding.file;
    audit_.report.findings.push_back(std::move(finding));
  }
}

std::string ReportBuilder::headline(const report::Verdict* verdict) const {
  const std::string& file = names_.file;
  if (basis_ != Basis::model && worst_of_certificate_.outcome >= Outcome::fails) {
    return fmt::format("The certificate {} contradicts itself, so it supports no claim about {}.",
                       file, target_.name);
  }
  const std::optional<report::Failure> failure = target_.profile && verdict != nullptr
                                                     ? verdict->first_failure(*target_.profile)
                                                     : std::nullopt;
  std::string text;
  if (worst_node_.outcome == Outcome::fails) {
    text = fmt::format("{} does not run exactly on {}: {}", file, target_.name, worst_node_.cause);
  } else if (worst_node_.outcome == Outcome::undetermined && basis_ != Basis::model && failure) {
    text = fmt::format(
        "The certificate {} cannot settle whether its model runs exactly on {}: the standard's "
        "verdict is no ({}), but only the weights can show whether it really overflows",
        file, target_.name, describe(*failure));
  } else if (worst_node_.outcome == Outcome::undetermined) {
    text = fmt::format("It is not known whether {}{} runs exactly on {}: {}",
                       basis_ == Basis::model ? "" : "the model behind ", file, target_.name,
                       worst_node_.cause);
  } else if (basis_ != Basis::model) {
    text = fmt::format(
        "{} the certificate {} is true, its model runs exactly on {}; its intervals are "
        "unverified{}",
        basis_ == Basis::certificate ? "Only if" : "Provided that", file, target_.name,
        basis_ == Basis::certificate ? ", and that takes the model" : " and were taken on trust");
  } else {
    text = fmt::format("{} runs exactly on {}, as that target is described, for every input", file,
                       target_.name);
  }
  if (worst_node_.outcome == Outcome::holds && failure)
    text += "; the standard's verdict is still no, so this is no certificate";
  if (basis_ == Basis::model && worst_of_certificate_.outcome != Outcome::holds) {
    return fmt::format(
        "The certificate {} {} the model's own; as for the model: {}.", worst_of_certificate_.cause,
        worst_of_certificate_.outcome == Outcome::undetermined ? "may differ from" : "is not",
        text);
  }
  return text + ".";
}

Audit ReportBuilder::finish(const report::Verdict* verdict, std::string_view set_digest) && {
  report::Report& report = audit_.report;
  report.command = "audit";
  std::ranges::stable_sort(report.findings, std::greater<>(), &report::Finding::outcome);
  report.headline = headline(verdict);
  if (basis_ == Basis::model && !target_.profile)
    report.sections.push_back(rewrites_section(rewrites_));
  report.sections.push_back(not_checked_section(target_));
  std::ranges::move(caveats_, std::back_inserter(report.sections.back().lines));
  report.facts = {{basis_ == Basis::model ? "model" : "certificate", names_.file}};
  if (verdict != nullptr) {
    const auto word = [&](bounds::Profile profile) {
      return verdict->meets(profile) ? "yes" : "no";
    };
    report.facts.push_back({"set_sha256", std::string(set_digest)});
    report.facts.push_back(
        {"standard's verdict", fmt::format("acc32 {}, acc64 {}", word(bounds::Profile::acc32),
                                           word(bounds::Profile::acc64))});
  }
  report.facts.push_back(
      {"target", target_.source.empty()
                     ? target_.name
                     : fmt::format("{}, from: {}", target_.name, target_.source)});
  report.facts.push_back({"target sha256", target_.sha256});
  report.facts.push_back({"program", fmt::format("wai-certify {} (wai-ops/1)", version())});
  return std::move(audit_);
}

}  // namespace wai::audit
