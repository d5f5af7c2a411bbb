#include "certifier/explain/explain.hpp"

#include <fmt/core.h>
#include <wai/certify.hpp>

#include <charconv>

#include "bounds/search/patterns.hpp"
#include "certifier/audit/audit.hpp"
#include "certifier/audit/figures.hpp"
#include "certifier/certify.hpp"
#include "certifier/check/certificate.hpp"
#include "certifier/check/rules.hpp"
#include "certifier/explain/table.hpp"
#include "certifier/explain/why.hpp"
#include "certifier/repeats.hpp"
#include "certifier/spelling.hpp"
#include "report/printable.hpp"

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
                            report::shortened(certifier::listed(names), 400)));
}

std::set<NodeId> chosen_nodes(std::string_view graph, NodeId end,
                              const std::optional<NodeChoice>& choice) {
  if (choice && choice->node >= end) {
    throw Refusal(fmt::format("graph {} has no node {}; its nodes are 0 to {}", graph,
                              choice->node.value, end.value - 1));
  }
  if (choice) return {choice->node};
  std::set<NodeId> all;
  for (NodeId id; id < end; ++id.value) all.insert(all.end(), id);
  return all;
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
  std::set<NodeId> misfits;
  std::set<NodeId> others;
  for (const NodeId id : nodes)
    (misfit(analysis.certified().nodes[id], Profile::acc32) ? misfits : others).insert(id);
  analysis.probe({}, bounds::pattern_count);
  analysis.tighten(nodes, 1);
  analysis.stretch(misfits, 0.8);
  analysis.stretch(others, misfits.empty() ? 0.6 : 0.3);
}

void explain_graph(const certifier::Role& role, const std::optional<NodeChoice>& choice,
                   const std::optional<audit::Settings>& tight, report::Report& report) {
  const whg1::LoadedGraph loaded = role.load();
  const std::set<NodeId> nodes = chosen_nodes(role.name, loaded.graph.nodes.end_id(), choice);
  const bounds::GraphBounds certified = bounds::bound_graph(loaded);
  report::Chart chart{role.name, "acc32"};
  for (const NodeId id : nodes)
    chart.nodes.push_back(
        audit::certified_figures(id, loaded.graph.nodes[id].op, certified.nodes[id]));
  std::vector<std::string> caveats;
  if (tight) {
    audit::Analysis analysis(loaded, *tight);
    tighten(analysis, nodes);
    const audit::Knowledge knowledge = analysis.knowledge();
    for (report::NodeFigures& node : chart.nodes) add_tight_figures(node, knowledge);
    for (const std::string& caveat : analysis.caveats())
      caveats.push_back(fmt::format("Graph {}: {}", role.name, caveat));
  }
  add_chart(std::move(chart), report);
  if (choice)
    std::ranges::move(why(loaded, certified, choice->node), std::back_inserter(report.sections));
  if (!caveats.empty()) report.sections.push_back({.lines = std::move(caveats)});
}

void finish(report::Report& report, const std::string& file, const report::Verdict& verdict,
            std::string_view digest) {
  const auto& failure =
      verdict.first_failure(verdict.meets(Profile::acc64) ? Profile::acc32 : Profile::acc64);
  const std::string_view met =
      !failure
          ? "acc32 and acc64"
          : (verdict.meets(Profile::acc64) ? "acc64 but not acc32" : "neither acc32 nor acc64");
  report.headline = fmt::format("By the standard's bounds, {} meets {}", file, met);
  if (failure) {
    report.headline += fmt::format(": {}", describe(*failure));
  } else if (const auto& widest = verdict.widest_accumulator()) {
    report.headline += fmt::format("; its widest accumulator has {} bits, at node {} of graph {}",
                                   widest->bits.value, widest->node.value, widest->graph);
  }
  report.headline += '.';
  report.facts = {{"set_sha256", std::string(digest)},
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

report::Report explain_model(const certifier::Model& model, const std::optional<NodeChoice>& choice,
                             const std::optional<audit::Settings>& tight) {
  const certifier::Certified certified =
      certify(model.set, certifier::Listing::space, model.manifest.claimed_digest);
  const std::span<const certifier::Role> roles = chosen_graphs(certified.roles, choice);
  check_repeats_to_analyse(roles);
  report::Report report{.command = "explain", .judges = false};
  for (const certifier::Role& role : roles)
    explain_graph(role, choice,
                  tight ? std::optional(shared_among(*tight, roles.size())) : std::nullopt, report);
  finish(report, model.set.file, certified.certificate.verdict, certified.set_digest);
  if (!tight) return report;
  report::Section& notes = report.sections.emplace_back();
  notes.lines = {
      "Attained figures come from inputs that were run, and proved ones hold for every input. "
      "Neither changes the certificate."};
  if (tight->effort.expired()) notes.lines.emplace_back(audit::out_of_time);
  report.facts.push_back({"seed", std::to_string(tight->seed)});
  return report;
}

report::Report explain_certificate(const certifier::NamedFile& file,
                                   const std::optional<NodeChoice>& choice) {
  for (const report::Finding& finding : certifier::contradictions_in(file.blob, file.name)) {
    // Another layout of the same content explains as well.
    if (finding.outcome < report::Outcome::fails ||
        finding.rule.name == certifier::rules::certificate_layout.name)
      continue;
    throw Refusal(
        fmt::format("the certificate contradicts itself: {}; `wai-certify check` lists it all",
                    finding.message))
        .in_file(file.name);
  }
  const certifier::StatedCertificate stated = certifier::read_certificate(file.document);
  report::Report report{.command = "explain", .judges = false};
  for (const certifier::StatedGraph& graph : chosen_graphs(stated.graphs, choice)) {
    report::Chart chart{graph.name, "acc32"};
    for (const NodeId id : chosen_nodes(graph.name, graph.nodes.end_id(), choice)) {
      chart.nodes.push_back(
          audit::certified_figures(id, graph.nodes[id].op, graph.nodes[id].bounds));
    }
    add_chart(std::move(chart), report);
  }
  report.sections.push_back(
      {.lines = {"These are the certificate's own intervals, unverified. It has no weights and no "
                 "wiring, so to see why a node has its width, name the model."}});
  finish(report, file.name, stated.verdict, stated.set_digest);
  return report;
}

}  // namespace wai::explain
