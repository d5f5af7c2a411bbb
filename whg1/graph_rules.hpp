#pragma once

#include "whg1/graph.hpp"

namespace wai::whg1 {

// Load step 6 (§10.3): wiring, channel counts and exponents. Throws a Refusal.
void check_graph_rules(const Graph& graph);

}  // namespace wai::whg1
