// What a decode keeps and spends.
#pragma once

#include "whg1/eval/decoder.hpp"

namespace wai::whg1 {

// Of a node that reads its first input at the size `in`, apart from reading the inputs.
UInt128 operations_of(const Graph& graph, const Node& node, Size in, Size out);

// Throws a Refusal with no code. `who_needs` begins the one for too many operations.
void check_cost(const Cost& cost, const Cost& limit, std::string_view who_needs);

}  // namespace wai::whg1
