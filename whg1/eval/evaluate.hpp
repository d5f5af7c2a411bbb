#pragma once

#include "whg1/eval/decoder.hpp"

namespace wai::whg1 {

// One node's results, before their policies. The inputs have the plan's sizes. The observer sees
// the node's intermediates and nothing else. Throws an Overflow (exact.hpp) if a value leaves the
// widths of acc64.
std::vector<Tensor> evaluate_node(const Graph& graph, const Node& node,
                                  std::span<const Tensor* const> inputs,
                                  const ScalarValues& scalars, const Plan& plan,
                                  Observer& observer);

}  // namespace wai::whg1
