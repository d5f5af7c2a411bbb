// The size of every tensor (§4), at load and before each decode.
#pragma once

#include "whg1/graph.hpp"

namespace wai::whg1 {

using Plan = Table<TensorId, Size>;
using ScalarValues = Table<ScalarId, std::int64_t>;

// Load step 7: the plan from the inputs' maximum sizes. In an unsized graph every size is zero.
// Throws a Refusal.
Plan plan_at_load(const Graph& graph);

// The plan of one decode, from the size of every input in the input table's order. Throws a
// Refusal.
Plan plan_decode(const Graph& graph, std::span<const Size> input_sizes,
                 const ScalarValues& scalars);

// Refuses a tensor with more than max_elems elements as too_large.
void check_elements(const Graph& graph, TensorId tensor, Int128 height, Int128 width);

std::int64_t value_of(const Operand& operand, const ScalarValues& scalars);

}  // namespace wai::whg1
