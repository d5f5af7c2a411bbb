

#include "whg1/eval/families.hpp"

namespace wai::whg1 {
namespace {

std::vector<Tensor> as_list(std::vector<Tensor> several) { return several; }

std::vector<Tensor> as_list(Tensor one) {
  std::vector<Tensor> list;
  list.push_back(std::move(one));
  return list;
}

}  // namespace

std::vector<Tensor> evaluate_node(const Graph& graph, const Node& node,
                                  std::span<const Tensor* const> inputs,
                                  const ScalarValues& scalars, Size size, Observer& observer) {
  const NodeRun run{inputs, scalars, observer, graph.channels_out(node), size};
  return std::visit([&](const auto& op) { return as_list(compute(op, run)); }, node.op);
}

}  // namespace wai::whg1
