// bounds/ says what can be proved about a graph. The standard's pass (§8), below, gives one
// interval for each tensor and each named intermediate by the operators' rules in rules/, and
// profile.hpp says whether those fit 32 or 64 bits. Start here. No certificate rests on the other
// two folders: tight/ proves narrower intervals, and search/ looks for inputs that reach them.
#pragma once

#include "bounds/node_bounds.hpp"

namespace wai::bounds {

using GraphBounds = Table<NodeId, NodeBounds>;

// Throws a Refusal for the two cases in which the pass refuses.
GraphBounds bound_graph(const whg1::LoadedGraph& loaded);
// One step of that. It reads the intervals of the node's inputs, and sets those of its outputs.
NodeBounds bound_node(const whg1::LoadedGraph& loaded, const whg1::Node& node,
                      Table<TensorId, Interval>& tensors);

// The interval of each tensor, after its policy.
Table<TensorId, Interval> tensor_intervals(const whg1::Graph& graph, const GraphBounds& nodes);

}  // namespace wai::bounds
