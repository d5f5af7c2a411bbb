// tight/ proves intervals that are narrower than the certificate's. They have their own type and
// cannot reach a certificate. prove() first gives each channel its own interval
// (channel_rules.hpp), and then bounds chosen sums by linear forms (linear.hpp). Start here.
#pragma once

#include <set>

#include "bounds/pass.hpp"
#include "bounds/tight/channel_rules.hpp"
#include "bounds/tight/effort.hpp"

namespace wai::bounds {

using SharedNodeProof = std::shared_ptr<const NodeProof>;

// The graph and its certified bounds must outlive it.
struct Proof {
  Table<TensorId, ChannelIntervals> tensors;  // after their policies
  // Nodes where a cap, or the time limit, made channels share an interval or cut a linear proof
  // short.
  std::set<NodeId> capped;
  // A channel's proof is far larger than its weights may be, so a large graph keeps only some
  // nodes'. The others are null, and follow from `tensors` again whenever they are asked for.
  Table<NodeId, SharedNodeProof> kept;
  std::function<NodeProof(const Proof&, NodeId)> prove_again;

  SharedNodeProof of(NodeId id) const {
    return kept[id] ? kept[id] : std::make_shared<const NodeProof>(prove_again(*this, id));
  }
  // As NodeProof::proved. A node that is not proved is always kept.
  bool is_proved(NodeId id) const { return !kept[id] || kept[id]->proved; }
};

// The convolutions whose sums are to be bounded by substitution too.
struct LinearPlan {
  std::set<NodeId> nodes{};
  double most_work = 0;            // multiplications, for all of them
  const Proof* earlier = nullptr;  // which stands from the node on at which the time runs out
  // Of its part of the work, what a node may use if all of it would not reach the inputs. The last
  // step back gains the most.
  double share_if_capped = 1;
};

// One interval for each channel of everything, never wider than the certified one. Each node is
// visited once. Throws a Bug if a proved interval contradicts a certified one.
Proof prove(const whg1::LoadedGraph& loaded, const GraphBounds& certified,
            const LinearPlan& linear = {}, const Effort& effort = {});

// Of all convolutions. What an analysis keeps in memory may grow with it.
std::size_t bytes_of_weights(const whg1::Graph& graph);

// A check acts as a clamp. That differs only for a channel that refuses every decode, and the
// certified intervals hold for the graph with the clamp too.
ChannelIntervals after_policy(const NodeProof& proof, const whg1::TensorDecl& tensor);

// The convolutions among these nodes and among all that feed them.
std::set<NodeId> convolutions_behind(const whg1::Graph& graph, const std::set<NodeId>& nodes);

}  // namespace wai::bounds
