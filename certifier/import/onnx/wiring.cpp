#include "certifier/import/onnx/wiring.hpp"

#include <ranges>

#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {

Wiring::Wiring(const File& file) : file_(file), uses_(file.names.size()) {
  for (const NameId input : file.inputs) {
    const auto& dimensions = file.names[input].declared.dimensions;
    if (dimensions && !dimensions->empty() && dimensions->front().size < 1)
      batch_names_.insert(dimensions->front().name);
  }
  batch_names_.erase("");
  for (const NameId output : file.outputs)
    uses_[output] = {.is_output = true, .is_quantised = false};
  for (const Node& node : file.nodes | std::views::reverse) {
    const auto all_outputs = [&](bool Uses::*property) {
      return std::ranges::all_of(node.outputs,
                                 [&](const auto& name) { return !name || uses_[*name].*property; });
    };
    const bool quantises = node.is({"QuantizeLinear"}) ||
                           (node.is({"Relu", "Clip"}) && all_outputs(&Uses::is_quantised));
    const bool may_follow_softmax =
        node.is({"QuantizeLinear", "DequantizeLinear", "Identity", "Reshape", "Flatten"}) &&
        all_outputs(&Uses::ends_the_model);
    for (std::size_t position = 0; position < node.inputs.size(); ++position) {
      if (!node.inputs[position]) continue;
      Uses& uses = uses_[*node.inputs[position]];
      uses.readers.emplace_back(&node, position);
      uses.is_quantised = uses.is_quantised && quantises && position == 0;
      uses.ends_the_model = uses.ends_the_model && may_follow_softmax && position == 0;
    }
  }
}

std::vector<const Node*> Wiring::quantisers_of(NameId input) const {
  std::vector<const Node*> quantisers;
  for (std::vector<NameId> moved{input}; !moved.empty();) {
    const Uses& uses = uses_[moved.back()];
    moved.pop_back();
    for (const auto& [node, position] : uses.readers) {
      if (position != 0 || !(is_move(*node) || node->is({"QuantizeLinear", "Shape"}))) return {};
      if (node->is({"QuantizeLinear"})) quantisers.push_back(node);
      for (const auto& output : node->outputs) {
        if (output && is_move(*node)) moved.push_back(*output);
      }
    }
  }
  return quantisers;
}

std::optional<Shape> Wiring::declared_shape(NameId name) const {
  const auto& dimensions = file_.names[name].declared.dimensions;
  if (!dimensions) return std::nullopt;
  Shape shape;
  for (const auto& [size, text] : *dimensions) {
    if (size < 1 && !(shape.empty() && batch_names_.contains(text))) return std::nullopt;
    shape.push_back(std::max<std::int64_t>(size, 1));
  }
  importer::within(fmt::format("tensor `{}`", importer::short_name(file_.names[name].text)),
                   [&] { check_shape(shape); });
  return shape;
}

bool has_quantised_activations(const File& file) {
  std::vector<bool> varies(file.names.size());
  for (const NameId input : file.inputs) varies[input.value] = true;
  for (const Node& node : file.nodes) {
    if (std::ranges::none_of(node.inputs,
                             [&](const auto& name) { return name && varies[name->value]; }))
      continue;
    if (is_quantised_type(node.origin->type)) return true;
    for (const auto& output : node.outputs) {
      if (output) varies[output->value] = true;
    }
  }
  return false;
}

}  // namespace wai::onnx
