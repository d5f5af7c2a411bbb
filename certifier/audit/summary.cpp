#include "certifier/audit/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/include/wai/certify.hpp"
#include "report/spelling.hpp"
#include "report/verdict.hpp"

namespace wai::audit {
namespace {

using report::Column;

constexpr std::array<std::string_view, 7> rewrite_descriptions{
    "An equal multiplier and shift, (m * 2^k, s + k)",
    "Roundings that agree, since the product is exact or never negative",
    "Floor as half_up, with the pre bias lowered",
    "Another rounding that gives the same results over the proved interval",
    "No requantisation for a channel whose result never changes",
    "A stride of 1 where the output has one position",
    "Activations offset by a constant, which the bias takes off again",
};

report::Section headroom_section(const report::Chart& chart) {
  const auto number = [](const char* title) { return Column{title, Column::Kind::number}; };
  report::Section section{.title = "Headroom in graph " + chart.graph + ", in bits",
                          .columns = {number("node"),
                                      {"operator"},
                                      {"value"},
                                      number("attained"),
                                      number("proved"),
                                      number("certified"),
                                      number("limit"),
                                      number("headroom"),
                                      {"outcome"}},
                          .charted = true};
  for (const report::NodeFigures& node : chart.nodes) {
    const report::Figure& lead = node.lead();
    section.rows.push_back({std::to_string(node.id.value), std::string(node.op),
                            std::string(lead.name()), report::bits_text(lead.attained),
                            report::bits_text(lead.proved), report::bits_text(lead.certified),
                            lead.limit ? std::to_string(lead.limit->value) : "-",
                            lead.limit ? std::to_string(lead.headroom()) : "-",
                            std::string(name_of(node.outcome.value()))});
  }
  return section;
}

report::Section rewrites_section(
    const std::map<Rewrite, std::vector<std::string>>& nodes_by_rewrite) {
  constexpr std::size_t most_named = 24;
  report::Section section{"Rewrites used"};
  for (const auto& [rewrite, nodes] : nodes_by_rewrite) {
    const std::vector<std::string_view> named(
        nodes.begin(),
        nodes.begin() + static_cast<std::ptrdiff_t>(std::min(nodes.size(), most_named)));
    section.lines.push_back(fmt::format(
        "{}: node{} {}{}.", rewrite_descriptions.at(static_cast<std::size_t>(rewrite)),
        nodes.size() == 1 ? "" : "s", report::listed(named),
        nodes.size() > most_named ? fmt::format(" and {} more", nodes.size() - most_named) : ""));
  }
  section.lines.emplace_back(
      section.lines.empty()
          ? "None, at the nodes that hold."
          : "Those nodes hold only if the vendor's compiler makes the same rewrites.");
  return section;
}

// Starts with what no audit checks, and goes on to what this target leaves out.
report::Section not_checked_section(const Target& target) {
  report::Section section{
      "What was not checked",
      {"No hardware was run: the answer is relative to the target's description.",
       "Splitting a sum or an operand was not tried."}};
  if (target.profile) return section;
  if (target.software_operators)
    section.lines.emplace_back(
        "The target leaves every operator but the convolutions, and the range of tensors, to "
        "software.");
  if (std::ranges::any_of(target.modes, &Mode::software_requant))
    section.lines.emplace_back("The target leaves bias and requantisation to software.");
  std::set<std::string_view> left_out = target.unstated_limits;
  // A kernel's size can be limited in several ways, and one is enough.
  left_out.erase(name_of(TargetMember::kernel_height));
  left_out.erase(name_of(TargetMember::kernel_area));
  if (target.limits.kernel_area) left_out.erase(name_of(TargetMember::kernel));
  if (!left_out.empty()) {
    section.lines.push_back(
        fmt::format("Limits that the target leaves unstated, in whole or in part: {}.",
                    fmt::join(left_out, ", ")));
  }
  return section;
}

// `failure` is the standard's, if the target is a profile that the certificate does not meet.
std::string verdict_on_nodes(const Summary& summary, const std::string& target,
                             const std::optional<report::Failure>& failure) {
  const std::string& file = summary.file;
  const bool is_of_model = summary.basis == Basis::model;
  if (!summary.worst_node) {
    const bool is_trusted =
        summary.basis == Basis::trusted_certificate && !summary.certificate_fault;
    return (is_of_model
                ? fmt::format("{} runs exactly on {}, as that target is described, for every input",
                              file, target)
                : fmt::format(
                      "{} the certificate {} is true, its model runs exactly on {}; its intervals "
                      "are unverified{}",
                      is_trusted ? "Provided that" : "Only if", file, target,
                      is_trusted ? " and were taken on trust" : ", and that takes the model")) +
           (failure ? "; the standard's verdict is still no, so this is no certificate" : "");
  }
  const auto& [outcome, cause] = *summary.worst_node;
  if (outcome == Outcome::fails)
    return fmt::format("{} does not run exactly on {}: {}", file, target, cause);
  if (!is_of_model && failure) {
    return fmt::format(
        "The certificate {} cannot settle whether its model runs exactly on {}: the standard's "
        "verdict is no ({}), but only the weights can show whether it really overflows",
        file, target, describe(*failure));
  }
  return fmt::format("It is not known whether {}{} runs exactly on {}: {}",
                     is_of_model ? "" : "the model behind ", file, target, cause);
}

std::string headline_of(const Summary& summary, const Target& target,
                        const report::Verdict& verdict) {
  const std::string nodes = verdict_on_nodes(
      summary, target.name, target.profile ? verdict.first_failure(*target.profile) : std::nullopt);
  if (summary.false_claim)
    return fmt::format(
        "{} makes a false claim about its files; as for the files that are there: {}.",
        summary.file, nodes);
  if (summary.basis != Basis::model || !summary.certificate_fault) return nodes + ".";
  return fmt::format(
      "The certificate {} {} the model's own; as for the model: {}.",
      summary.certificate_fault->file,
      summary.certificate_fault->outcome == Outcome::undetermined ? "may differ from" : "is not",
      nodes);
}

}  // namespace

void summarise(const Summary& summary, const Target& target, const report::Certificate* certificate,
               report::Report& report) {
  const bool is_of_model = summary.basis == Basis::model;
  for (const report::Chart& chart : report.charts)
    report.sections.push_back(headroom_section(chart));
  if (is_of_model && !target.profile) report.sections.push_back(rewrites_section(summary.rewrites));
  report.sections.push_back(not_checked_section(target));
  append(report.sections.back().lines, summary.caveats);

  report.facts = {{is_of_model ? "model" : "certificate", summary.file}};
  if (certificate == nullptr) {
    report.headline =
        fmt::format("The certificate {} contradicts itself, so it supports no claim about {}.",
                    summary.file, target.name);
  } else {
    const report::Verdict verdict = verdict_of(*certificate);
    report.headline = headline_of(summary, target, verdict);
    report.facts.push_back({"set_sha256", certificate->set_digest});
    report.facts.push_back(
        {"standard's verdict", fmt::format("acc32 {}, acc64 {}", verdict.acc32 ? "no" : "yes",
                                           verdict.acc64 ? "no" : "yes")});
  }
  report.facts.push_back(
      {"target", target.name + (target.source.empty() ? "" : ", from: " + target.source)});
  report.facts.push_back({"target sha256", target.sha256});
  report.facts.push_back({"program", fmt::format("wai-certify {} (wai-ops/1)", version())});
}

}  // namespace wai::audit
