// From an imported graph, which may round twice, to standard WHG1.
#pragma once

#include "whg1/graph.hpp"
#include "whg1/pieces.hpp"

namespace wai::whg1 {

// A file that computes the same values in the same tensors. It borrows the graph's arrays.
Pieces expand(const Graph& graph);

// How many nodes in a row it makes of this one. The first has the node's sums and its product, and
// the last has its output.
std::size_t expanded_length(const Node& node);

}  // namespace wai::whg1
