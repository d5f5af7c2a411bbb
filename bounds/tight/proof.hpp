// tight/ proves intervals that are narrower than the certificate's. They have their own type and
// cannot reach a certificate. prove() first gives each channel its own interval
// (channel_rules.hpp), and then bounds chosen sums by linear forms (linear.hpp). Start here.
#pragma once

#include <set>

#include "bounds/pass.hpp"
#include "bounds/tight/channel_rules.hpp"
#include "bounds/tight/effort.hpp"

namespace wai::bounds {

struct Proof {
  Table<TensorId, ChannelIntervals> tensors;  // after their policies
  Table<NodeId, NodeProof> nodes;
  // Nodes where a cap, or the time limit, made channels share an interval or cut a linear proof
  // short.
  std::set<NodeId> capped;
};

// The convolutions whose sums are to be bounded by substitution too.
struct LinearPlan {
  std::set<NodeId> nodes{};
  double most_work = 0;  // multiplications, for all of them
};

// One interval for each channel of everything, never wider than the certified one. Each node is
// visited once. Throws a Bug if a proved interval contradicts a certified one.
Proof prove(const whg1::LoadedGraph& loaded, const GraphBounds& certified,
            const LinearPlan& linear = {}, const Effort& effort = {});

// A check acts as a clamp. That differs only for a channel that refuses every decode, and the
// certified intervals hold for the graph with the clamp too.
ChannelIntervals after_policy(const NodeProof& proof, const whg1::TensorDecl& tensor);

// The convolutions among these nodes and among all that feed them.
std::set<NodeId> convolutions_behind(const whg1::Graph& graph, const std::set<NodeId>& nodes);

}  // namespace wai::bounds
