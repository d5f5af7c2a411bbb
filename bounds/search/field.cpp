#include "bounds/search/field.hpp"

#include "bounds/tight/kernel.hpp"

namespace wai::bounds {
namespace {

Span read_by(const Kernel& kernel, const whg1::Axis& axis, Span out) {
  const std::int64_t stride = axis.stride;
  if (!kernel.transposed)
    return {out.first * stride - axis.pad, out.last * stride - axis.pad + axis.kernel - 1};
  return {floor_div(out.first + axis.pad - axis.kernel, stride) + 1,
          floor_div(out.last + axis.pad, stride)};
}

Span read_by(const Move& move, std::int64_t offset, Span out) {
  return {floor_div(out.first * move.up, move.down) + offset,
          floor_div((out.last + 1) * move.up - 1, move.down) + offset};
}

// Never empty, so that every tensor of a field has an element.
Span inside(Span span, std::int64_t side, bool& clipped) {
  clipped = clipped || span.first < 0 || span.last >= side;
  const std::int64_t first = std::clamp<std::int64_t>(span.first, 0, side - 1);
  return {first, std::clamp<std::int64_t>(span.last, first, side - 1)};
}

}  // namespace

Makers makers_of(const whg1::Graph& graph) {
  Makers makers(graph.tensors.size());
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    for (const TensorId output : graph.nodes[id].outputs) makers[output] = id;
  }
  return makers;
}

std::vector<TensorId> tensors_in_order(const whg1::Graph& graph) {
  std::vector<TensorId> tensors;
  for (const whg1::Input& input : graph.inputs) tensors.push_back(input.tensor);
  for (const whg1::Node& node : graph.nodes) append(tensors, node.outputs);
  return tensors;
}

Move move_in(const whg1::Graph& graph, const whg1::Node& node, const Geometry& geometry) {
  if (const auto* crop = std::get_if<whg1::Crop>(&node.op)) {
    return {.top = whg1::value_of(crop->top, geometry.scalars),
            .left = whg1::value_of(crop->left, geometry.scalars)};
  }
  return move_of(graph, node).value_or(Move{});
}

std::span<const TensorId> value_inputs(const whg1::Node& node) {
  if (std::holds_alternative<whg1::Fill>(node.op)) return {};
  return std::span(node.inputs)
      .first(std::holds_alternative<whg1::CropTo>(node.op) ? 1 : node.inputs.size());
}

Field field_of(const whg1::Graph& graph, const Makers& makers, const Geometry& geometry,
               TensorId tensor, Window window) {
  Field field;
  // The last maker first, so that all of a tensor's readers have widened its window by then.
  std::map<std::pair<std::optional<NodeId>, TensorId>, Window, std::greater<>> waiting;
  const auto need = [&](TensorId id, Window wanted) {
    const Span rows = inside(wanted.rows, geometry.plan[id].height, field.rows_clipped);
    const Span columns = inside(wanted.columns, geometry.plan[id].width, field.columns_clipped);
    Window& known = waiting[{makers[id], id}];
    known.include(rows.first, columns.first);
    known.include(rows.last, columns.last);
  };
  need(tensor, window);
  while (!waiting.empty()) {
    const auto entry = waiting.extract(waiting.begin());
    const Window out = entry.mapped();
    field.parts.push_back({entry.key().second, out});
    if (!entry.key().first) continue;
    const whg1::Node& node = graph.nodes[*entry.key().first];
    const std::optional<Kernel> kernel = Kernel::of(graph, node);
    const Move move = move_in(graph, node, geometry);
    for (const TensorId input : value_inputs(node)) {
      need(input, kernel ? Window{read_by(*kernel, kernel->rows, out.rows),
                                  read_by(*kernel, kernel->columns, out.columns)}
                         : Window{read_by(move, move.top, out.rows),
                                  read_by(move, move.left, out.columns)});
    }
  }
  std::ranges::reverse(field.parts);
  return field;
}

Geometries::SizeIndex covering(const whg1::Graph& graph, const Makers& makers,
                               const Geometries& geometries, TensorId tensor,
                               Geometries::SizeIndex index) {
  for (bool rising = true; rising;) {
    const std::optional<Geometry> geometry = geometries.at(index);
    if (!geometry || geometry->work > covering_work) break;
    const auto middle = [](std::int64_t side) { return Span{(side - 1) / 2, side / 2}; };
    const whg1::Size size = geometry->plan[tensor];
    const Field field =
        field_of(graph, makers, *geometry, tensor, {middle(size.height), middle(size.width)});
    const bool taller = field.rows_clipped && index.height < geometries.top().height;
    const bool wider = field.columns_clipped && index.width < geometries.top().width;
    index = {index.height + (taller ? 1 : 0), index.width + (wider ? 1 : 0)};
    rising = taller || wider;
  }
  return index;
}

}  // namespace wai::bounds
