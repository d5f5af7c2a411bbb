// What a decode keeps and spends.
#pragma once

#include "whg1/eval/decoder.hpp"

namespace wai::whg1 {

// For each tensor, the node after which nothing needs it. An output is needed to the end, which is
// the position after the last node.
Table<TensorId, NodeId> last_uses(const Graph& graph);

// Throws a Refusal with no code.
void check_cost(const Cost& cost, const Cost& limit);

}  // namespace wai::whg1
