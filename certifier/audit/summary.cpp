#include "certifier/audit/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/audit/description.hpp"
#include "certifier/include/wai/certify.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model/omissions.hpp"
#include "report/printable.hpp"
#include "report/verdict.hpp"

namespace wai::audit {
namespace {

using report::Column;

// What a "holds" may rest on. A table names them, and a headline words them in full.
namespace conditions {
using report::Rule;
constexpr Rule trust{"trust", "the certificate must be true; its intervals were not verified"};
constexpr Rule cuts{"cuts", "an operator that cannot be imported was left out, and is not judged"};
constexpr Rule input_range{"input-range", "each input must keep to the range that was given"};
constexpr Rule integer_range{"integer-range",
                             "each input must keep to the range that was given, which counts "
                             "stored integers and not floats"};
constexpr Rule wider_mode{"wider-mode", "some node has the headroom only in a wider mode"};
constexpr Rule software{"software",
                        "the target's claim covers only the sums, and leaves all else to software"};
constexpr Rule sums{
    "integer-sums",
    "only the integer sums are judged, since ONNX leaves the rest to floating point"};
constexpr Rule assumptions{"assumptions", "the target's own assumptions must be true"};
constexpr Rule ends{"ends", "a final softmax, or a conversion from or to float, is not judged"};
constexpr Rule no_certificate{
    "no-certificate", "nothing overflows, but the standard's verdict on this profile is still no"};
}  // namespace conditions

std::vector<report::Rule> conditions_of(const Summary& summary, const Target& target,
                                        bool misses_profile) {
  std::vector<report::Rule> all;
  const auto add_if = [&](bool applies, const report::Rule& condition) {
    if (applies) all.push_back(condition);
  };
  add_if(summary.basis != Basis::model, conditions::trust);
  add_if(!summary.cut_types.empty(), conditions::cuts);
  add_if(!summary.inputs.empty(),
         summary.limits_float_input ? conditions::integer_range : conditions::input_range);
  add_if(!summary.rewrites.empty(), rules::rewrite);
  add_if(summary.nodes_in_another_mode != 0, conditions::wider_mode);
  add_if(target.software_operators,
         target.judges_only_sums ? conditions::sums : conditions::software);
  add_if(!target.assumptions.empty(), conditions::assumptions);
  add_if(!summary.end_types.empty(), conditions::ends);
  add_if(misses_profile, conditions::no_certificate);
  return all;
}

report::Section headroom_section(const report::Chart& chart) {
  const auto number = [](const char* title) { return Column{title, Column::Kind::number}; };
  report::Section section{.title = "Headroom in " + report::graph_words(chart.graph) + ", in bits",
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
  std::vector<whg1::SharedOrigin> origins;
  for (const report::NodeFigures& node : chart.nodes) {
    if (has_duty(node.origin.get(), whg1::Origin::Duty::lowering) && node.outcome == Outcome::holds)
      continue;
    origins.push_back(node.origin);
    const report::Figure& lead = node.lead();
    std::string outcome(name_of(node.outcome.value()));
    if (!node.other_cause.empty()) outcome += fmt::format(": {}", node.other_cause);
    if (node.outcome == Outcome::holds && !lead.fits) outcome += ": no result changes";
    if (!node.is_claimed) outcome += ": outside the claim";
    section.rows.push_back({std::to_string(node.id.value), std::string(node.op),
                            std::string(lead.name()), lead.bits_text(lead.attained),
                            lead.bits_text(lead.proved), lead.bits_text(lead.certified),
                            lead.limit_text(), lead.headroom_text(), outcome});
  }
  add_origins(section, origins);
  return section;
}

// Of a model that holds: where it comes nearest to a limit. Gives whether it has no bit to spare.
bool add_margin(const Summary& summary, report::Report& report) {
  const report::Chart* graph = nullptr;
  const report::NodeFigures* nearest = nullptr;
  std::size_t ties = 0;
  for (const report::Chart& chart : report.charts) {
    for (const report::NodeFigures& node : chart.nodes) {
      const report::Figure& lead = node.lead();
      if (!lead.limit || !lead.fits || has_duty(node.origin.get(), whg1::Origin::Duty::lowering))
        continue;
      if (summary.short_of_headroom && !lead.lacks_headroom) continue;
      if (nearest != nullptr && lead.headroom() == nearest->lead().headroom()) ++ties;
      if (nearest != nullptr && lead.headroom() >= nearest->lead().headroom()) continue;
      std::tie(graph, nearest, ties) = std::tuple(&chart, &node, 0);
    }
  }
  if (nearest == nullptr) return false;
  const report::Figure& lead = nearest->lead();
  report.sections.push_back(
      {.lines = {fmt::format(
           "{} has {} to spare: at {}, {} takes {} of {} bits{}.",
           summary.short_of_headroom ? "Its accumulator" : "It",
           lead.headroom() == 0 ? "no bit"
                                : report::counted(static_cast<std::size_t>(lead.headroom()), "bit"),
           report.charts.size() > 1 ? report::in_graph(graph->graph, nearest->words())
                                    : nearest->words(),
           lead.name(), lead.tightest().value, lead.limit_text(),
           ties == 0 ? ""
                     : fmt::format(", and {} as near",
                                   ties == 1 ? "1 more node comes"
                                             : fmt::format("{} more nodes come", ties)))},
       .leads = true});
  return lead.headroom() == 0;
}

// The finding's message has the command that replays it.
void add_witnesses(report::Report& report) {
  report::Section table{.title = "Witnesses",
                        .lines = {"A witness is an input that shows a finding. `wai-certify run "
                                  "MODEL --input FILE --trace` replays it."},
                        .columns = {{"file"},
                                    {"node", Column::Kind::number},
                                    {"rule"},
                                    {"shows"},
                                    {"limit or right value"}},
                        .is_for_page = true};
  for (const report::Finding& one : report.findings) {
    if (one.witness)
      table.rows.push_back({*one.witness, std::to_string(one.node.value().value),
                            std::string(one.rule.name), one.actual.value_or("-"),
                            one.expected.value_or("-")});
  }
  if (!table.rows.empty()) report.sections.push_back(std::move(table));
}

// Where the model holds they are findings, and elsewhere an aside.
void add_rewrites(const Summary& summary, report::Report& report) {
  if (!summary.worst_node) {
    report.findings.insert(report.findings.end(), summary.rewrites.begin(), summary.rewrites.end());
  } else if (!summary.rewrites.empty()) {
    report.sections.push_back({"Rewrites that the nodes which hold need"});
    for (const report::Finding& rewrite : summary.rewrites)
      report.sections.back().lines.push_back(rewrite.message + '.');
  }
}

// All that a "holds" rests on.
std::string conditions_text(const Summary& summary, const Target& target) {
  const std::size_t count = target.assumptions.size();
  return fmt::format(
      "{}{}{}{}{}",
      target.headroom.value == 0
          ? ""
          : fmt::format(", with {} of headroom{}", report::counted(target.headroom.value, "bit"),
                        summary.nodes_in_another_mode == 0
                            ? ""
                            : fmt::format(" if a wider mode serves {}",
                                          report::counted(summary.nodes_in_another_mode, "node"))),
      count == 0 ? "" : ", with that target's " + report::counted(count, "assumption"),
      summary.rewrites.empty()
          ? ""
          : ", but only if the compiler makes the rewrites that this report names",
      target.software_operators && !target.judges_only_sums
          ? "; only its sums are inside that claim"
          : "",
      summary.end_types.empty() ? "" : "; not judged at its ends: " + summary.end_types);
}

// Starts with what no audit checks, and goes on to what this target leaves out.
report::Section not_checked_section(const Target& target) {
  report::Section section{
      "What was not checked",
      {"No hardware was run: the answer is relative to the target's description. To test a board, "
       "`wai-certify vectors` writes the inputs, and `verify` judges its results.",
       "Splitting a sum or an operand was not tried."}};
  if (target.judges_only_sums)
    section.lines.emplace_back(
        "Requantisation, Add, Mul and the functions were not judged, whatever the target says of "
        "them. Nor was a kernel that multiplies the stored integers and takes off their zero point "
        "afterwards, unless the least offset of the activations gives those.");
  if (target.profile) return section;
  if (target.software_operators && !target.judges_only_sums)
    section.lines.emplace_back(
        "The target leaves the range of tensors, and every operator but conv, conv_transpose, gram "
        "and apply, to software.");
  if (target.supported.contains("gram") || target.supported.contains("apply"))
    section.lines.emplace_back(
        "The operands and sums of a gram or apply were held to \"tensor\", and not to a mode's "
        "widths.");
  if (!target.judges_only_sums && std::ranges::any_of(target.modes, &Mode::software_requant))
    section.lines.emplace_back("The target leaves bias and requantisation to software.");
  if (!target.unstated_limits.empty()) {
    section.lines.push_back(
        fmt::format("Limits that the target leaves unstated, in whole or in part: {}.",
                    fmt::join(target.unstated_limits, ", ")));
  }
  return section;
}

// What an audit claims of a model, and its denial.
struct Claim {
  bool is_about_sums;

  std::string of(std::string_view model, bool starts_sentence = false) const {
    return is_about_sums ? fmt::format("{}he integer sums of {} are exact",
                                       starts_sentence ? 'T' : 't', model)
                         : fmt::format("{} runs exactly", model);
  }
  std::string denied_of(std::string_view model, bool starts_sentence) const {
    return is_about_sums ? fmt::format("{}he integer sums of {} are not all exact",
                                       starts_sentence ? 'T' : 't', model)
                         : fmt::format("{} does not run exactly", model);
  }
};

// `failure` is the standard's, if the target is a profile that the certificate does not meet.
std::string verdict_on_nodes(const Summary& summary, const Target& judged,
                             const std::optional<report::Failure>& failure) {
  const std::string& file = summary.file;
  const Claim claim{judged.judges_only_sums};
  const std::string ranges = summary.inputs.empty() ? "" : " for " + summary.inputs;
  const std::string target = judged.name + (judged.allows_rewrites ? "" : " as it stands") + ranges;
  const bool is_of_model = summary.basis == Basis::model;
  const std::string left_out = summary.cut_types.empty() || summary.has_open_cut
                                   ? ""
                                   : fmt::format("With {} left out, ", summary.cut_types);
  if (const auto& lack = summary.short_of_headroom;
      lack && (!summary.worst_node || lack->first > summary.worst_node->first)) {
    const bool overflows_nowhere = !summary.worst_node && !summary.has_open_cut && is_of_model &&
                                   !summary.overflows_harmlessly;
    return fmt::format("{}{} {} {} of headroom{} on {}{}: {}", left_out, file,
                       lack->first == Outcome::fails ? "does not have" : "is not proved to have",
                       report::counted(judged.headroom.value, "bit"),
                       claim.is_about_sums ? " in its integer sums" : "", target,
                       overflows_nowhere ? ", though it does not overflow" : "", lack->second);
  }
  if (!summary.worst_node && !is_of_model && summary.certificate_fault &&
      summary.certificate_fault->rule == certifier::not_imported_rule)
    return fmt::format("The certificate {} is partial, so it cannot say whether {} on {}", file,
                       claim.of("its model"), target);
  if (!summary.worst_node && summary.has_open_cut) {
    return fmt::format(
        "It is not known whether {} on {}: {} cannot be imported. {}{}", claim.of(file), target,
        summary.cut_types,
        claim.is_about_sums ? "Those that are imported are" : "What is imported does",
        conditions_text(summary, judged));
  }
  if (!summary.worst_node) {
    const bool is_trusted =
        summary.basis == Basis::trusted_certificate && !summary.certificate_fault;
    const std::string conditions = conditions_text(summary, judged);
    return (is_of_model
                ? fmt::format("{}{} on {}, as that target is described, for every {}input{}",
                              left_out, claim.of(file, left_out.empty()), target,
                              ranges.empty() ? "" : "such ", conditions)
                : fmt::format(
                      "{} the certificate {} is true, {} on {}{}; its "
                      "intervals are unverified{}",
                      is_trusted ? "Provided that" : "Only if", file, claim.of("its model"), target,
                      conditions,
                      is_trusted ? " and were taken on trust" : ", and that takes the model")) +
           (failure ? "; the standard's verdict is still no, so this is no certificate" : "");
  }
  const auto& [outcome, cause] = *summary.worst_node;
  if (outcome == Outcome::fails)
    return fmt::format("{}{} on {}: {}", left_out, claim.denied_of(file, left_out.empty()), target,
                       cause);
  if (!is_of_model && failure) {
    return fmt::format(
        "The certificate {} cannot settle whether {} on {}: the standard's "
        "verdict is no ({}), but only the weights can show whether it really overflows",
        file, claim.of("its model"), target, describe(*failure));
  }
  return fmt::format("{}{}t is not known whether {} on {}: {}", left_out,
                     left_out.empty() ? 'I' : 'i',
                     claim.of(is_of_model ? file : "the model behind " + file), target, cause);
}

std::string headline_of(const Summary& summary, const Target& target,
                        const std::optional<report::Failure>& failure) {
  const std::string nodes = verdict_on_nodes(summary, target, failure);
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
  report.is_about_sums = target.judges_only_sums;
  const bool is_of_model = summary.basis == Basis::model;
  const bool is_full = !summary.worst_node && add_margin(summary, report);
  for (const report::Chart& chart : report.charts)
    report.sections.push_back(headroom_section(chart));

  report.title = fmt::format("Audit of {} on {}", summary.file, target.name);
  add_rewrites(summary, report);
  report.add_notes(certifier::omissions_title, summary.omissions);
  report.add_notes("What the target assumes", target.assumptions);
  report.sections.push_back(description_of(target));
  report.add_notes("Modes and roundings used", summary.modes);
  report.assumptions = target.assumptions;
  report.sections.push_back(not_checked_section(target));
  if (!summary.unjudged_types.empty()) {
    report.sections.back().lines.push_back(
        fmt::format("{}: such an operator only moves or picks elements, and is taken to be exact. "
                    "Whether the target has it, at that size and type, was not checked.",
                    fmt::join(summary.unjudged_types, ", ")));
  }
  append(report.sections.back().lines, summary.caveats);

  add_witnesses(report);

  report.facts = {{is_of_model ? "model" : "certificate", summary.file}};
  if (certificate == nullptr) {
    report.headline =
        fmt::format("The certificate {} contradicts itself, so it supports no claim about {}.",
                    summary.file, target.name);
  } else {
    const report::Verdict verdict = verdict_of(*certificate);
    const auto failure = target.profile ? verdict.first_failure(*target.profile) : std::nullopt;
    report.headline = headline_of(summary, target, failure);
    if (report.outcome() == Outcome::holds)
      report.conditions = conditions_of(summary, target, failure.has_value());
    if (is_full) report.headline += " It has no bit to spare.";
    for (const std::string& sentence : summary.siblings) report.headline += ' ' + sentence;
    if (target.judges_only_sums && !summary.inputs.empty() && report.outcome() == Outcome::holds)
      report.headline +=
          " That is for activations less their zero point; a kernel that multiplies the stored "
          "integers may form larger products.";
    if (target.judges_only_sums) report.headline += " ONNX leaves the rest to floating point.";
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
