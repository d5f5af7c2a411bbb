#include "bounds/search/field.hpp"

#include "bounds/tight/kernel.hpp"
#include "whg1/eval/cost.hpp"

namespace wai::bounds {
namespace {

Span read_by(const Kernel& kernel, const whg1::Axis& axis, Span out) {
  const std::int64_t stride = axis.stride;
  if (!kernel.transposed)
    return {out.first * stride - axis.pad, out.last * stride - axis.pad + axis.kernel - 1};
  // An output may lie in a gap between the kernel's copies, and then reads nothing.
  const std::int64_t reach = std::max<std::int64_t>(axis.kernel, stride);
  return {floor_div(out.first + axis.pad - reach, stride) + 1,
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

Span in_blocks(Span span, std::int64_t block) {
  return {span.first / block * block, (span.last / block + 1) * block - 1};
}

// Walks back from the windows that are needed, the last maker first, so that all of a tensor's
// readers have widened its window by then.
class FieldBuilder {
 public:
  enum class Purpose : std::uint8_t { guiding, evaluating };

  FieldBuilder(const whg1::Graph& graph, const Makers& makers, const Geometry& geometry,
               Purpose purpose)
      : graph_(graph),
        makers_(makers),
        geometry_(geometry),
        is_exact_(purpose == Purpose::evaluating) {}

  // Gives the window without what lies outside the tensor.
  Window need(TensorId tensor, Window wanted, std::optional<TensorId> reader = {}) {
    const Span rows = inside(wanted.rows, geometry_.plan[tensor].height, field_.rows_clipped);
    const Span columns =
        inside(wanted.columns, geometry_.plan[tensor].width, field_.columns_clipped);
    Field::Part& known =
        waiting_.try_emplace({makers_[tensor], tensor}, Field::Part{tensor, {}, {}, reader})
            .first->second;
    alive_ -= elements_of(known);
    known.window.include(rows.first, columns.first);
    known.window.include(rows.last, columns.last);
    alive_ += elements_of(known);
    return {rows, columns};
  }

  std::optional<Field> build(double most_work) && {
    while (!waiting_.empty()) {
      Field::Part part = std::move(waiting_.extract(waiting_.begin()).mapped());
      alive_ -= elements_of(part);
      if (const std::optional<NodeId> maker = makers_[part.tensor])
        add_node(graph_.nodes[*maker], part);
      field_.cost.operations += elements_of(part);
      // A node's inputs are copied.
      field_.cost.peak_bytes =
          std::max(field_.cost.peak_bytes, sizeof(std::int64_t) * (2 * alive_ + elements_of(part)));
      field_.parts.push_back(std::move(part));
      if (work_of(field_.cost, field_.parts.size()) > most_work) return std::nullopt;
    }
    std::ranges::reverse(field_.parts);
    for (const Field::Part& part : field_.parts)
      field_.places.emplace(part.tensor, field_.places.size());
    return std::move(field_);
  }

 private:
  UInt128 elements_of(const Field::Part& part) const {
    const whg1::Size size = size_of(part.window);
    return UInt128{graph_.tensors[part.tensor].channels} * size.height * size.width;
  }

  void add_node(const whg1::Node& node, Field::Part& part) {
    const std::optional<Kernel> kernel = Kernel::of(graph_, node);
    const Move move = move_in(graph_, node, geometry_);
    Window& out = part.window;
    if (is_exact_) widen(node, move, out);
    for (const TensorId input : value_inputs(node)) {
      const bool reads_all = std::holds_alternative<whg1::Gram>(node.op) ||
                             (std::holds_alternative<whg1::Apply>(node.op) && part.reads.empty());
      Window read{read_by(move, move.top, out.rows), read_by(move, move.left, out.columns)};
      if (kernel)
        read = {read_by(*kernel, kernel->rows, out.rows),
                read_by(*kernel, kernel->columns, out.columns)};
      if (is_exact_ && reads_all) read = whole(geometry_.plan[input]);
      part.reads.push_back(need(input, read, part.tensor));
    }
    field_.cost.operations += operations_of(
        graph_, node, size_of(part.reads.empty() ? out : part.reads.front()), size_of(out));
  }

  // To a window that the operator gives when it is applied to windows of its inputs.
  void widen(const whg1::Node& node, const Move& move, Window& out) const {
    const Window all = whole(geometry_.plan[node.outputs.front()]);
    out = {in_blocks(out.rows, move.down), in_blocks(out.columns, move.down)};
    if (std::holds_alternative<whg1::Softmax>(node.op)) out.columns = all.columns;
    if (std::holds_alternative<whg1::L2norm>(node.op) ||
        std::holds_alternative<whg1::Gram>(node.op))
      out = all;
    if (const auto* conv = std::get_if<whg1::Conv>(&node.op)) {
      // Padding can stand for what lies before a window of the input, but not for a gap after it.
      const Window in = whole(geometry_.plan[node.inputs.front()]);
      out.rows.first =
          std::min(out.rows.first, (in.rows.last + conv->rows.pad) / conv->rows.stride);
      out.columns.first =
          std::min(out.columns.first, (in.columns.last + conv->columns.pad) / conv->columns.stride);
    }
  }

  const whg1::Graph& graph_;
  const Makers& makers_;
  const Geometry& geometry_;
  bool is_exact_;
  Field field_;
  std::map<std::pair<std::optional<NodeId>, TensorId>, Field::Part, std::greater<>> waiting_;
  UInt128 alive_ = 0;  // the elements of those
};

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
  FieldBuilder builder(graph, makers, geometry, FieldBuilder::Purpose::guiding);
  builder.need(tensor, window);
  return std::move(builder).build(std::numeric_limits<double>::infinity()).value();
}

std::optional<Field> exact_field_of(const whg1::Graph& graph, const Makers& makers,
                                    const Geometry& geometry, std::span<const Field::Part> wanted,
                                    double most_work) {
  FieldBuilder builder(graph, makers, geometry, FieldBuilder::Purpose::evaluating);
  for (const Field::Part& part : wanted) builder.need(part.tensor, part.window);
  return std::move(builder).build(most_work);
}

Geometries::SizeIndex covering(const whg1::Graph& graph, const Makers& makers,
                               const Geometries& geometries, TensorId tensor,
                               Geometries::SizeIndex index) {
  Geometries::SizeIndex of_largest = index;
  UInt128 largest = 0;
  for (bool rising = true; rising;) {
    const std::optional<Geometry> geometry = geometries.at(index);
    if (!geometry || geometry->work > covering_work) break;
    const auto middle = [](std::int64_t side) { return Span{(side - 1) / 2, side / 2}; };
    const whg1::Size size = geometry->plan[tensor];
    const Field field =
        field_of(graph, makers, *geometry, tensor, {middle(size.height), middle(size.width)});
    if (!field.rows_clipped && !field.columns_clipped) return index;
    if (field.cost.operations > largest)
      std::tie(of_largest, largest) = std::pair(index, field.cost.operations);
    const bool taller = field.rows_clipped && index.height < geometries.top().height;
    const bool wider = field.columns_clipped && index.width < geometries.top().width;
    index = {index.height + (taller ? 1 : 0), index.width + (wider ? 1 : 0)};
    rising = taller || wider;
  }
  return of_largest;
}

}  // namespace wai::bounds
