#include "certifier/analysis/analysis.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
#include "whg1/refusal.hpp"

namespace wai::audit {
namespace {

using bounds::Interval;
using bounds::Measure;

// In multiplications.
constexpr double linear_work = 6e10;
// In about nanoseconds of one core.
constexpr double pattern_work = 1.5e9;
constexpr double search_work = 1.2e10;

void cross_check(const bounds::Evidence& evidence, const Measure& measure,
                 const std::optional<Interval>& proved, NodeId id) {
  const std::optional<bounds::Extremes> seen = evidence.overall(measure);
  if (!seen || (proved && proved->holds(seen->interval()))) return;
  throw Bug(fmt::format("a decode takes node {} to {}, outside what was proved", id.value,
                        to_text(seen->interval())));
}

std::vector<bounds::Stretch> stretches_of(const whg1::Graph& graph) {
  constexpr std::size_t most_nodes = 512;
  // A record has the extremes of one key or tensor in one channel.
  const std::size_t most_records = (1U << 15U) + bounds::bytes_of_weights(graph) / 1024;
  std::vector<bounds::Stretch> stretches{{{}, {}}};
  std::size_t records = 0;
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const whg1::Node& node = graph.nodes[id];
    if (records >= most_records || id.value - stretches.back().first.value >= most_nodes) {
      stretches.push_back({id, id});
      records = 0;
    }
    records += std::size_t{graph.channels_out(node)} *
               (info_of(node.op).keys.has(whg1::Key::rq_t) ? 8 : 2);
    ++stretches.back().end.value;
  }
  return stretches;
}

}  // namespace

Analysis::Analysis(const whg1::LoadedGraph& loaded, const report::CertifiedGraph& certified,
                   const Settings& settings)
    : loaded_(loaded),
      settings_(settings),
      certified_(certified),
      wiring_(loaded.graph, certified),
      stretches_(stretches_of(loaded.graph)),
      proof_(bounds::prove(loaded, certified.nodes, {}, settings.effort)) {
  if (std::ranges::any_of(loaded.graph.inputs, &whg1::Input::is_from_cut))
    before_cuts_ = before_cuts(loaded.graph);
  if (meets(loaded.graph, certified.nodes, bounds::Profile::acc64) && !searched().nodes.empty())
    search_.emplace(searched(), certified.nodes, settings.seed, settings.effort);
}

bool Analysis::outgrows_patterns() const {
  return search_ && search_->can_run() && search_->least_work() > pattern_work;
}

void Analysis::focus_on(bounds::Stretch nodes) {
  focus_ = nodes;
  if (search_) search_->focus_on(nodes);
}

void Analysis::test_proof_against_evidence(bounds::Stretch nodes) const {
  if (!search_) return;
  const bounds::Evidence& evidence = search_->evidence();
  for (NodeId id = nodes.first; id < std::min(nodes.end, proof_.kept.end_id()); ++id.value) {
    const std::vector<TensorId>& outputs = loaded_.graph.nodes[id].outputs;
    if (std::ranges::none_of(outputs, [&](TensorId one) {
          return evidence.overall(Measure::before_policy(one)).has_value();
        }))
      continue;
    const bounds::SharedNodeProof proof = proof_.of(id);
    for (const auto& [key, interval] : certified_.nodes[id].intermediates)
      cross_check(evidence, Measure::of(id, key), proof->hull(key), id);
    for (const TensorId output : outputs) {
      cross_check(evidence, Measure::before_policy(output), proof->result(), id);
      cross_check(evidence, Measure::after_policy(output), proof_.tensors[output].hull(), id);
    }
  }
}

GraphFacts Analysis::facts() const {
  const auto input_of = [this](NodeId id, std::size_t position) -> const auto& {
    return proof_.tensors[loaded_.graph.nodes[id].inputs.at(position)];
  };
  // A search that the time limit cut off says nothing of whether the graph can be run.
  const bool runnable = search_ && (search_->can_run() || settings_.effort.expired());
  return {certified_, proof_,   search_ ? search_->evidence() : no_evidence_,   input_of,
          &loaded_,   &wiring_, runnable ? searched().nodes.end_id() : NodeId()};
}

bool Analysis::tighten(const std::set<NodeId>& nodes, double share, double share_if_capped) {
  std::set<NodeId> convolutions = bounds::convolutions_behind(loaded_.graph, nodes);
  const bool is_done = std::ranges::includes(tightened_, convolutions) &&
                       (share <= tightened_with_ || (tightened_with_ > 0 && proof_.capped.empty()));
  if (convolutions.empty() || is_done || settings_.effort.expired()) return false;
  tightened_.insert(convolutions.begin(), convolutions.end());
  proof_ =
      bounds::prove(loaded_, certified_.nodes,
                    {tightened_, linear_work * share * settings_.share, &proof_, share_if_capped},
                    settings_.effort);
  tightened_with_ = settings_.effort.expired() ? 0 : share * share_if_capped;
  test_proof_against_evidence({});
  return true;
}

void Analysis::try_patterns(std::span<const bounds::SearchTask> tasks, std::size_t count,
                            double share) {
  if (search_) search_->try_patterns(proof_, tasks, count, pattern_work * share * settings_.share);
  test_proof_against_evidence(focus_);
}

void Analysis::run_tasks(std::span<const bounds::SearchTask> tasks, std::size_t breadth,
                         double share) {
  if (search_) search_->run_tasks(proof_, tasks, breadth, search_work * share * settings_.share);
  test_proof_against_evidence(focus_);
}

void Analysis::search_widest(const std::set<NodeId>& nodes, double share) {
  std::vector<Measure> measures;
  for (const NodeId id : nodes) {
    const bounds::Intermediates& certified = certified_.nodes[id].intermediates;
    const auto widest = std::ranges::max_element(
        certified, {}, [](const bounds::Intermediate& one) { return one.interval.bits(); });
    const std::optional<whg1::SumKeys> sums = whg1::sum_keys_of(loaded_.graph.nodes[id].op);
    if (widest != certified.end() && id < searched().nodes.end_id())
      measures.push_back(Measure::of(id, sums ? sums->acc : widest->key));
  }
  if (search_) search_->search_widest(proof_, measures, search_work * share * settings_.share);
  test_proof_against_evidence(focus_);
}

std::vector<std::string> Analysis::caveats() const {
  std::vector<std::string> lines;
  if (!proof_.capped.empty()) {
    lines.push_back(
        fmt::format("a cap on work or on stride phases, or the time limit, left {} with intervals "
                    "that a longer proof might tighten; the first is node {}.",
                    report::counted(proof_.capped.size(), "node"), proof_.capped.begin()->value));
  }
  if (before_cuts_)
    lines.emplace_back(
        "what depends on a cut is never run, so only its constants can refute a claim.");
  if (searched().nodes.empty()) return lines;
  if (!search_) {
    lines.emplace_back(
        "it does not meet acc64, so it is never run, and only its constants can refute a claim.");
  } else if (!search_->can_run()) {
    lines.emplace_back("no valid input size was found, so nothing was run.");
  }
  return lines;
}

}  // namespace wai::audit
