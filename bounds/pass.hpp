// The bounds pass (§8): one interval for each tensor and for each named intermediate.
#pragma once

#include "bounds/node_bounds.hpp"

namespace wai::bounds {

// Bounds a graph node by node, so that a caller need not keep every node's bounds.
class Pass {
 public:
  explicit Pass(const whg1::LoadedGraph& loaded);

  // Call it for each node in order. Throws a Refusal for the two cases in which the pass refuses.
  NodeBounds bound_node(NodeId id);

  // The interval, after its policy, of each tensor that has been reached.
  const Table<TensorId, Interval>& tensors() const { return tensors_; }

 private:
  NodeBounds bound_node(const whg1::Node& node);

  const whg1::LoadedGraph& loaded_;
  Table<TensorId, Interval> tensors_;
};

struct GraphBounds {
  Table<TensorId, Interval> tensors;
  Table<NodeId, NodeBounds> nodes;
};

// The whole pass at once.
GraphBounds bound_graph(const whg1::LoadedGraph& loaded);

}  // namespace wai::bounds
