#include "bounds/search/field_decode.hpp"

#include "whg1/refusal.hpp"

namespace wai::bounds {
namespace {

whg1::Tensor cropped(const whg1::Tensor& tensor, const Window& held, const Window& wanted) {
  whg1::Tensor part{tensor.channels, size_of(wanted)};
  part.data.reserve(part.channels * part.plane());
  for (std::uint32_t channel = 0; channel < tensor.channels; ++channel) {
    for (std::int64_t y = wanted.rows.first; y <= wanted.rows.last; ++y) {
      const auto row =
          std::span(tensor.data)
              .subspan(index_in(held, {channel, y, wanted.columns.first}), part.size.width);
      part.data.insert(part.data.end(), row.begin(), row.end());
    }
  }
  return part;
}

// The node that gives the part's window from the windows that it reads. Only where those begin
// matters, since the evaluator is told the size of the result.
whg1::Node on_windows(whg1::Node node, const Field::Part& part) {
  const auto move_pads = [&](whg1::Convolution auto& op) {
    const auto move_pad = [&](whg1::Axis& axis, std::int64_t in, std::int64_t out) {
      const std::int64_t pad =
          axis.pad + (std::holds_alternative<whg1::Conv>(node.op) ? in - out * axis.stride
                                                                  : out - in * axis.stride);
      if (!std::in_range<std::uint32_t>(pad)) throw Bug("a field lacks what a convolution reads");
      axis.pad = static_cast<std::uint32_t>(pad);
    };
    move_pad(op.rows, part.reads.front().rows.first, part.window.rows.first);
    move_pad(op.columns, part.reads.front().columns.first, part.window.columns.first);
  };
  if (auto* conv = std::get_if<whg1::Conv>(&node.op)) move_pads(*conv);
  if (auto* transposed = std::get_if<whg1::ConvTranspose>(&node.op)) move_pads(*transposed);
  if (std::holds_alternative<whg1::Crop>(node.op)) node.op = whg1::CropTo();
  return node;
}

}  // namespace

void decode_field(const whg1::Graph& graph, const Makers& makers, const Geometry& geometry,
                  const whg1::Request& request, const whg1::Evaluator& evaluator,
                  whg1::Observer& observer) {
  const Field& field = *geometry.field;
  std::map<TensorId, whg1::Tensor> held;
  const auto store = [&](TensorId id, whg1::Tensor tensor) {
    apply_policy(graph.tensors[id], tensor);
    observer.stored(id, held[id] = std::move(tensor));
  };
  auto given = request.inputs.begin();
  for (const whg1::Input& input : graph.inputs) {
    whg1::Tensor state{graph.tensors[input.tensor].channels,
                       size_of(geometry.window_of(input.tensor))};
    if (input.kind == whg1::InputKind::state)
      state.data.assign(state.channels * state.plane(), input.initial);
    store(input.tensor, input.kind == whg1::InputKind::data ? *given++ : state);
  }

  for (const Field::Part& part : field.parts) {
    const std::optional<NodeId> id = makers[part.tensor];
    if (!id) continue;
    const whg1::Node& node = graph.nodes[*id];
    std::vector<whg1::Tensor> windows(part.reads.size());
    std::vector<const whg1::Tensor*> inputs;
    for (std::size_t k = 0; k < windows.size(); ++k) {
      windows[k] =
          cropped(held.at(node.inputs[k]), geometry.window_of(node.inputs[k]), part.reads[k]);
      inputs.push_back(&windows[k]);
    }
    for (const TensorId input : value_inputs(node)) {
      if (field.parts[field.places.at(input)].last_reader == part.tensor) held.erase(input);
    }
    observer.begin_node(*id, inputs);
    std::vector<whg1::Tensor> results = evaluator(graph, on_windows(node, part), inputs,
                                                  request.scalars, size_of(part.window), observer);
    whg1::Tensor& result =
        *(results.begin() + (std::ranges::find(node.outputs, part.tensor) - node.outputs.begin()));
    observer.result(part.tensor, result);
    store(part.tensor, std::move(result));
  }
}

}  // namespace wai::bounds
