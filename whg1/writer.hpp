#pragma once

#include "whg1/graph.hpp"
#include "whg1/pieces.hpp"

namespace wai::whg1 {

// The graph as a WHG1 file. Long arrays are borrowed, not copied. It checks only that each count
// fits its field: whether the graph is valid is for the reader to say.
Pieces write_graph(const Graph& graph);

}  // namespace wai::whg1
