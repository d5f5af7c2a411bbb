#include "bounds/pass.hpp"

#include <fmt/core.h>

#include "bounds/parameters.hpp"
#include "bounds/rules/rules.hpp"
#include "whg1/refusal.hpp"

namespace wai::bounds {

Pass::Pass(const whg1::LoadedGraph& loaded)
    : loaded_(loaded), tensors_(loaded.graph.tensors.size()) {
  for (const whg1::Input& input : loaded.graph.inputs) {
    tensors_[input.tensor] = Interval::of(loaded.graph.tensors[input.tensor].range);
  }
}

NodeBounds Pass::bound_node(NodeId id) {
  const whg1::Node& node = loaded_.graph.nodes[id];
  try {
    return bound_node(node);
  } catch (const Refusal& refusal) {
    throw refusal.within(whg1::place_of(id, node));
  }
}

NodeBounds Pass::bound_node(const whg1::Node& node) {
  NodeBounds bounds;
  std::vector<Interval> inputs;
  for (const TensorId input : node.inputs) {
    inputs.push_back(tensors_[input]);
    bounds.input_bits.push_back(tensors_[input].bits());
  }

  NodePass pass(loaded_, node, inputs, {0, loaded_.graph.channels_out(node)}, bounds.intermediates);
  const Interval result = apply_rule(node.op, pass);
  bounds.saturated = pass.saturated();
  bounds.broken_parameters = broken_parameters(node.op, pass.weights());
  if (const auto& weights = pass.weights(); weights && whg1::sum_keys_of(node.op)) {
    bounds.weight_bits = Interval::of(*weights).bits();
  }

  for (const TensorId output : node.outputs) {
    const whg1::TensorDecl& tensor = loaded_.graph.tensors[output];
    const std::optional<Interval> interval = after_policy(result, tensor);
    if (!interval) {
      throw Refusal(
          Code::model_mismatch, "",
          fmt::format("the check range {} of tensor {} holds no value of the result {}, "
                      "so every decode would be refused",
                      to_text(Interval::of(tensor.range)), output.value, to_text(result)));
    }
    tensors_[output] = *interval;
    bounds.outputs.push_back({output, tensor.policy, result, *interval});
  }
  return bounds;
}

GraphBounds bound_graph(const whg1::LoadedGraph& loaded) {
  Pass pass(loaded);
  GraphBounds bounds;
  bounds.nodes.reserve(loaded.graph.nodes.size());
  for (NodeId id; id < loaded.graph.nodes.end_id(); ++id.value)
    bounds.nodes.add(pass.bound_node(id));
  bounds.tensors = pass.tensors();
  return bounds;
}

}  // namespace wai::bounds
