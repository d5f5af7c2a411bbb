#include "whg1/graph.hpp"

#include <fmt/format.h>

namespace wai::whg1 {

std::string_view name_of(Policy policy) {
  constexpr std::array<std::string_view, 3> names{"derived", "saturate", "check"};
  return names.at(static_cast<std::size_t>(policy));
}

std::string_view name_of(InputKind kind) { return kind == InputKind::data ? "data" : "state"; }

Range Graph::range_of(const Operand& operand) const {
  if (const auto* scalar = std::get_if<ScalarId>(&operand)) return scalars[*scalar];
  return {std::get<std::int64_t>(operand), std::get<std::int64_t>(operand)};
}

std::string place_of(NodeId id, const Node& node) {
  const std::string words = node_words(id, name_of(node.op), node.origin);
  return node.origin ? words : fmt::format("{}, byte {}", words, node.offset);
}

Table<TensorId, NodeId> last_uses(const Graph& graph) {
  Table<TensorId, NodeId> last_use(graph.tensors.size());
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    for (const TensorId input : graph.nodes[id].inputs) last_use[input] = id;
    for (const TensorId output : graph.nodes[id].outputs) last_use[output] = id;
  }
  for (const TensorId output : graph.outputs) last_use[output] = graph.nodes.end_id();
  return last_use;
}

Graph before_cuts(Graph graph) {
  std::erase_if(graph.inputs, [](const Input& input) { return input.is_from_cut; });
  std::vector<bool> known(graph.tensors.size());
  const auto is_unknown = [&](TensorId tensor) { return !known[tensor.value]; };
  for (const Input& input : graph.inputs) known[input.tensor.value] = true;
  auto node = graph.nodes.begin();
  for (; node != graph.nodes.end() && std::ranges::none_of(node->inputs, is_unknown); ++node) {
    for (const TensorId output : node->outputs) known[output.value] = true;
  }
  graph.nodes.erase(node, graph.nodes.end());
  std::erase_if(graph.outputs, is_unknown);
  return graph;
}

std::optional<SumKeys> sum_keys_of(const Operator& op) {
  if (std::holds_alternative<Conv>(op)) return conv_keys;
  if (std::holds_alternative<ConvTranspose>(op)) return conv_transpose_keys;
  if (std::holds_alternative<Gram>(op)) return gram_keys;
  if (std::holds_alternative<Apply>(op)) return apply_keys;
  return std::nullopt;
}

}  // namespace wai::whg1
