#include "certifier/fit/graph_fitter.hpp"

namespace wai::fit {
namespace {

constexpr std::array proof_shares{0.01, 1.0};
// The rest of the time limit is for the policies and for judging them.
constexpr double time_for_proofs = 0.6;

std::set<NodeId> writers_of(const whg1::Graph& graph, const std::set<TensorId>& tensors) {
  std::set<NodeId> nodes;
  const bounds::Makers makers = bounds::makers_of(graph);
  for (const TensorId tensor : tensors) {
    if (const std::optional<NodeId> maker = makers[tensor]) nodes.insert(*maker);
  }
  return nodes;
}

}  // namespace

GraphFitter::GraphFitter(const certifier::Role& role, const report::CertifiedGraph& certified,
                         Options& options, std::size_t graphs)
    : role_(role),
      options_(options),
      settings_(shared_among(options.settings, graphs)),
      loaded_(role.load()),
      analysis_(loaded_, certified, settings_) {
  settings_.depth = audit::Depth::outcome;
}

std::vector<Obstacle> GraphFitter::obstacles_as_it_stands() const {
  Draft draft(analysis_.facts(), options_.goal, settings_.effort);
  std::vector<Obstacle> obstacles;
  while (auto obstacle = draft.first_obstacle(loaded_.graph.nodes.end_id())) {
    draft.ignore(obstacle->node);
    obstacles.push_back(std::move(*obstacle));
  }
  return obstacles;
}

// The standard's pass takes nothing from a proof of the node's own sums.
std::set<NodeId> GraphFitter::nodes_to_prove(std::span<const Obstacle> obstacles) const {
  const whg1::Graph& graph = loaded_.graph;
  std::set<TensorId> tensors;
  for (const Obstacle& obstacle : obstacles) {
    const whg1::Node& node = graph.nodes[obstacle.node];
    tensors.insert(node.inputs.begin(), node.inputs.end());
    for (const TensorId output : node.outputs) {
      if (!options_.goal.is_standards || graph.tensors[output].policy == whg1::Policy::check)
        tensors.insert(output);
    }
  }
  return bounds::convolutions_behind(graph, writers_of(graph, tensors));
}

Repair GraphFitter::repair(const std::function<SampleRanges()>& samples) {
  const Goal& goal = options_.goal;
  const bounds::Effort& effort = options_.settings.effort;
  Repair best = choose_policies(analysis_.facts(), goal, nullptr, effort);
  // Only an audit can be met by a proof alone, with no policy.
  const std::size_t fewest = goal.is_standards ? 1 : 0;
  settings_.effort.expired = [this] { return settings_.time_spent() >= time_for_proofs; };
  for (const double share : proof_shares) {
    const std::span left = best.obstacles;
    if (left.empty() ? best.saturating <= fewest : nodes_to_prove(left.first(1)).empty()) break;
    analysis_.tighten(nodes_to_prove(obstacles_as_it_stands()), share);
    best = choose_policies(analysis_.facts(), goal, nullptr, effort);
  }
  settings_.effort = effort;
  if (best.obstacles.empty() || !options_.allows_change) return best;
  const SampleRanges ranges = samples();
  return choose_policies(analysis_.facts(), goal, &ranges, effort);
}

Reasons GraphFitter::reasons_for(const Repair& failed) {
  if (!failed.is_finished) {
    return {{{.rule = audit::rules::time_limit,
              .outcome = report::Outcome::undetermined,
              .message = "the time ran out before the policies were chosen",
              .graph = role_.name}}};
  }
  // A search that stops at the first overflow would not get to what no cut can mend.
  settings_.depth = options_.allows_change ? audit::Depth::every_node : audit::Depth::outcome;
  return fit::reasons_for({role_.name, options_.goal, failed.obstacles, options_.allows_change},
                          analysis_, options_.witnesses, settings_.effort);
}

std::optional<std::vector<report::Change>> GraphFitter::changes_in(
    const certifier::Role& fitted) const {
  return policy_changes(analysis_.facts(), fitted);
}

// It repeats the proofs of repair() first, so that it accepts what that has written.
std::optional<std::vector<report::Change>> GraphFitter::prove_changes_in(
    const certifier::Role& fitted) {
  std::optional<std::vector<report::Change>> changes = changes_in(fitted);
  const auto is_settled = [&] {
    return !changes || std::ranges::all_of(*changes, &report::Change::is_harmless);
  };
  for (const double share : proof_shares) {
    if (is_settled()) return changes;
    analysis_.tighten(nodes_to_prove(obstacles_as_it_stands()), share);
    changes = changes_in(fitted);
  }
  if (is_settled()) return changes;
  std::set<TensorId> changed;
  for (const report::Change& change : changes.value()) changed.insert(change.tensor);
  analysis_.tighten(writers_of(loaded_.graph, changed), 1);
  return changes_in(fitted);
}

}  // namespace wai::fit
