#include "bounds/pass.hpp"

#include <fmt/format.h>

#include "bounds/parameters.hpp"
#include "bounds/rules/rules.hpp"
#include "whg1/refusal.hpp"

namespace wai::bounds {

NodeBounds bound_node(const whg1::LoadedGraph& loaded, const whg1::Node& node,
                      Table<TensorId, Interval>& tensors) {
  NodeBounds bounds;
  bounds.op = whg1::OpCode(node.op);
  bounds.intermediates.reserve(bounds.info().keys.size());
  std::vector<Interval> inputs;
  inputs.reserve(node.inputs.size());
  for (const TensorId input : node.inputs) inputs.push_back(tensors[input]);

  NodePass pass(loaded, node, inputs, {0, loaded.graph.channels_out(node)}, bounds.intermediates);
  const Interval result = apply_rule(node.op, pass);
  bounds.saturated = pass.saturated();
  bounds.broken_parameters = broken_parameters(node.op, pass.weights());
  if (whg1::sum_keys_of(node.op)) {
    for (const Interval& input : inputs) bounds.input_bits.push_back(input.bits());
    if (const auto& weights = pass.weights()) bounds.weight_bits = Interval::of(*weights).bits();
  }

  for (const TensorId output : node.outputs) {
    const whg1::TensorDecl& tensor = loaded.graph.tensors[output];
    const std::optional<Interval> interval = after_policy(result, tensor);
    if (!interval) {
      throw Refusal(
          Code::model_mismatch, "",
          fmt::format("the check range {} of tensor {} holds no value of the result {}, "
                      "so every decode would be refused",
                      to_text(Interval::of(tensor.range)), output.value, to_text(result)));
    }
    tensors[output] = *interval;
    bounds.outputs.push_back({output, tensor.policy, result, *interval});
  }
  return bounds;
}

GraphBounds bound_graph(const whg1::LoadedGraph& loaded) {
  Table<TensorId, Interval> tensors = tensor_intervals(loaded.graph, {});
  GraphBounds nodes;
  nodes.reserve(loaded.graph.nodes.size());
  for (const whg1::Node& node : loaded.graph.nodes) {
    try {
      nodes.add(bound_node(loaded, node, tensors));
    } catch (const Refusal& refusal) {
      throw refusal.within(whg1::place_of(nodes.end_id(), node));
    }
  }
  return nodes;
}

Table<TensorId, Interval> tensor_intervals(const whg1::Graph& graph, const GraphBounds& nodes) {
  Table<TensorId, Interval> tensors(graph.tensors.size());
  for (const whg1::Input& input : graph.inputs) {
    tensors[input.tensor] = Interval::of(graph.tensors[input.tensor].range);
  }
  for (const NodeBounds& node : nodes) {
    for (const OutputBounds& output : node.outputs) tensors[output.tensor] = output.interval;
  }
  return tensors;
}

}  // namespace wai::bounds
