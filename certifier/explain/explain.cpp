#include "certifier/explain/explain.hpp"

#include <fmt/format.h>

#include <charconv>

#include "bounds/search/patterns.hpp"
#include "certifier/analysis/figures.hpp"
#include "certifier/bytes/limits.hpp"
#include "certifier/certificate/certificate.hpp"
#include "certifier/include/wai/certify.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/set/ignored.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"
#include "report/verdict.hpp"

namespace wai::explain {
namespace {

using bounds::Profile;

template <class Graph>
std::span<const Graph> chosen_graphs(const std::vector<Graph>& graphs,
                                     const std::optional<NodeChoice>& choice) {
  if (!choice || (!choice->role && graphs.size() == 1)) return graphs;
  std::vector<std::string_view> names;
  for (const Graph& graph : graphs) {
    if (graph.name == choice->role) return {&graph, 1};
    names.push_back(graph.name);
  }
  throw Refusal(fmt::format("--node takes ROLE:N, and the roles here are {}",
                            report::shortened(report::listed(names), 400)));
}

std::set<NodeId> chosen_nodes(std::string_view graph, NodeId end,
                              const std::optional<NodeChoice>& choice) {
  if (choice && choice->node >= end) {
    throw Refusal(fmt::format("{} has no node {}; its nodes are 0 to {}",
                              report::graph_words(graph), choice->node.value, end.value - 1));
  }
  if (choice) return {choice->node};
  std::set<NodeId> all;
  for (NodeId id; id < end; ++id.value) all.insert(all.end(), id);
  return all;
}

report::Chart chart_of(const report::CertifiedRole& role, const std::set<NodeId>& nodes) {
  report::Chart chart{role.name, "acc32"};
  for (const NodeId id : nodes) chart.nodes.push_back(audit::certified_figures(id, *role.graph));
  return chart;
}

void add_chart(report::Chart chart, report::Report& report) {
  audit::Target acc32;
  acc32.profile = Profile::acc32;
  for (report::NodeFigures& node : chart.nodes) audit::set_limits(node, acc32);
  report.sections.push_back(table_of(chart));
  report.charts.push_back(std::move(chart));
}

// Most of the search goes to the nodes that miss acc32, however many others there are.
void tighten(audit::Analysis& analysis, const std::set<NodeId>& nodes) {
  analysis.tighten(nodes, 1);
  std::vector<bounds::Stretch> stretches = analysis.stretches();
  std::erase_if(stretches, [&](bounds::Stretch one) {
    return nodes.lower_bound(one.first) == nodes.lower_bound(one.end);
  });
  const double share = 1 / static_cast<double>(stretches.size());
  for (const bounds::Stretch stretch : stretches) {
    std::set<NodeId> misfits;
    std::set<NodeId> others;
    for (const NodeId id :
         std::ranges::subrange(nodes.lower_bound(stretch.first), nodes.lower_bound(stretch.end)))
      (misfit(analysis.facts().certified.nodes[id], Profile::acc32) ? misfits : others).insert(id);
    analysis.focus_on(stretch);
    analysis.try_patterns({}, bounds::pattern_count, share);
    analysis.search_widest(misfits, 0.8 * share);
    analysis.search_widest(others, (misfits.empty() ? 0.6 : 0.3) * share);
  }
}

void explain_graph(const certifier::Role& role, const report::CertifiedRole& certified,
                   const std::optional<NodeChoice>& choice,
                   const std::optional<audit::Settings>& tight, report::Report& report) {
  const whg1::LoadedGraph loaded = role.load();
  const std::set<NodeId> nodes = chosen_nodes(role.name, loaded.graph.nodes.end_id(), choice);
  report::Chart chart = chart_of(certified, nodes);
  std::vector<std::string> caveats;
  if (tight) {
    const whg1::LoadedGraph narrowed = load_narrowed(role, tight->input_ranges);
    audit::Analysis analysis(narrowed, *certified.graph, *tight);
    tighten(analysis, nodes);
    const audit::GraphFacts facts = analysis.facts();
    for (report::NodeFigures& node : chart.nodes) add_tight_figures(node, facts);
    for (const std::string& caveat : analysis.caveats())
      caveats.push_back(fmt::format("In {}, {}", report::graph_words(role.name), caveat));
  }
  append(report.sections, outline_of(role, loaded, certified.graph->nodes, nodes));
  add_chart(std::move(chart), report);
  if (choice) append(report.sections, why(loaded, certified.graph->nodes, choice->node));
  if (!caveats.empty()) report.sections.push_back({.lines = std::move(caveats)});
}

void add_omissions(const certifier::Model& model, const certifier::LeftOutTypes& left_out,
                   report::Report& report) {
  const certifier::Omissions& omissions = model.omissions();
  std::vector<report::Finding> cuts = judge_cuts(omissions, left_out, model.set.file);
  std::vector<std::string> lines;
  for (const report::Finding& cut : cuts) lines.push_back("The " + cut.message + ".");
  append(lines, omission_notes(omissions));
  append(lines, idle_type_notes(omissions, left_out));
  if (!lines.empty())
    report.sections.push_back({std::string(certifier::omissions_title), std::move(lines)});
  if (!cuts.empty())
    report.headline +=
        fmt::format(" That leaves out {}, which cannot be imported.", cut_types(omissions));
}

void finish(report::Report& report, const std::string& file,
            const report::Certificate& certificate) {
  const report::Verdict verdict = verdict_of(certificate);
  const std::string_view met =
      verdict.acc64 ? "neither acc32 nor acc64"
                    : (verdict.unmet(Profile::acc32) ? "acc64 but not acc32" : "acc32 and acc64");
  report.headline = fmt::format("By the standard's bounds, {} meets {}", file, met);
  if (const auto& failure = verdict.unmet(verdict.acc64 ? Profile::acc64 : Profile::acc32)) {
    report.headline += ": " + describe(*failure);
  } else if (const auto widest = describe_widest_accumulator(certificate)) {
    report.headline += "; its widest accumulator has " + *widest;
  }
  report.headline += '.';
  if (certifier::claims_only_sums(certificate.lowering))
    report.headline += fmt::format(" {}", certifier::only_sums_note);
  report.title = "Bits of " + file;
  report.facts = {{"set_sha256", certificate.set_digest},
                  {"program", fmt::format("wai-certify {} (wai-ops/1)", version())}};
}

}  // namespace

NodeChoice parse_node_choice(std::string_view text) {
  NodeChoice choice;
  std::string_view digits = text;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    choice.role = text.substr(0, colon);
    digits.remove_prefix(colon + 1);
  }
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), choice.node.value);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    throw Refusal(fmt::format("--node takes a node's number, or ROLE:N; \"{}\" is neither",
                              report::shortened(text)));
  }
  return choice;
}

report::Report explain_model(const certifier::Model& model, std::string_view claimed_digest,
                             const certifier::LeftOutTypes& left_out,
                             const std::optional<NodeChoice>& choice,
                             const std::optional<audit::Settings>& tight) {
  const report::Certificate certificate = certify(model, claimed_digest);
  const std::span<const certifier::Role> roles = chosen_graphs(model.roles, choice);
  const std::span<const report::CertifiedRole> certified = chosen_graphs(certificate.roles, choice);
  check_repeats(roles, certifier::limits::repeated_bytes_analysed);
  report::Report report{.command = "explain", .judges = false};
  for (std::size_t i = 0; i < roles.size(); ++i)
    explain_graph(roles[i], {certified[i].name, unexpanded(certified[i].graph)}, choice,
                  tight ? std::optional(shared_among(*tight, roles.size())) : std::nullopt, report);
  finish(report, model.set.file, certificate);
  add_omissions(model, left_out, report);
  report.add_notes(certifier::ignored_title, notes_on(model.set, model.roles));
  if (!tight) return report;
  if (!tight->input_ranges.empty())
    report.headline += fmt::format(" The attained and proved figures are only for {}.",
                                   words_of(tight->input_ranges, roles));
  report::Section& notes = report.sections.emplace_back();
  notes.lines = {fmt::format(
      "Attained figures come from inputs that were run, and proved ones hold for every {}input. "
      "Neither changes the certificate.",
      tight->input_ranges.empty() ? "" : "such ")};
  if (tight->effort.expired()) notes.lines.emplace_back(audit::out_of_time);
  report.facts.push_back({"seed", std::to_string(tight->seed)});
  return report;
}

report::Report explain_certificate(const certifier::File& file,
                                   const std::optional<NodeChoice>& choice) {
  const report::Certificate stated = read_consistent(file);
  report::Report report{.command = "explain", .judges = false};
  for (const report::CertifiedRole& role : chosen_graphs(stated.roles, choice))
    add_chart(chart_of(role, chosen_nodes(role.name, role.graph->nodes.end_id(), choice)), report);
  report.sections.push_back(
      {.lines = {"These are the certificate's own intervals, unverified. It has no weights and no "
                 "wiring, so to see why a node has its width, name the model."}});
  finish(report, file.name, stated);
  return report;
}

}  // namespace wai::explain
