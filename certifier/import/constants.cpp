#include "certifier/import/constants.hpp"

#include <ranges>

namespace wai::importer {
namespace {

// Nothing if the constant varies along the graph's rows or columns.
std::optional<std::vector<std::int64_t>> index_by_channel(const Shape& constant, const Shape& shape,
                                                          const Layout& layout) {
  const auto axes = by_axis(layout, shape);
  if (!axes) return std::nullopt;
  std::vector<std::int64_t> indices(static_cast<std::size_t>(extent_of(layout).channels));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (const Digit& digit : constant[axis] == 1 ? Layout() : (*axes)[axis]) {
      if (digit.dim != Dim::channels) return std::nullopt;
      for (std::int64_t channel = 0; std::int64_t & index : indices)
        index = index * digit.size + channel++ / digit.step % digit.size;
    }
  }
  return indices;
}

}  // namespace

// A transposed convolution spreads a single 1 over its kernel.
TensorId constant_tensor(Builder& graph, Extent extent, whg1::IntArray elements, TensorId like) {
  const TensorId corner =
      graph.add(whg1::Crop{.height = 1, .width = 1}, {like}, {graph.extent(like).channels});
  const whg1::ConvTranspose op{narrow(extent.channels),
                               {narrow(extent.rows), narrow(extent.rows)},
                               {narrow(extent.columns), narrow(extent.columns)},
                               graph.no_scaling(),
                               elements};
  return graph.add(op, {graph.add(whg1::Fill{1}, {corner}, {})}, extent);
}

whg1::IntArray picked(Builder& graph, whg1::IntArray elements, const Shape& shape, std::size_t axis,
                      std::span<const std::int64_t> positions) {
  if (elements.size() == 0 || positions.empty()) return {{}, elements.width()};
  const std::int64_t inner =
      whg1::elements_after(shape, axis) * static_cast<std::int64_t>(size_of(elements.width()));
  const std::int64_t outer = std::ssize(elements.bytes()) / inner / shape[axis];
  const std::span<std::uint8_t> bytes = graph.allocate({outer, std::ssize(positions), inner});
  auto next = bytes.begin();
  for (std::int64_t i = 0; i < outer; ++i) {
    for (const std::int64_t position : positions)
      next =
          std::copy_n(elements.bytes().begin() + (i * shape[axis] + position) * inner, inner, next);
  }
  return {bytes, elements.width()};
}

whg1::IntArray transposed(Builder& graph, whg1::IntArray elements, const Shape& shape,
                          std::span<const std::size_t> order) {
  if (elements.size() == 0) return elements;
  const std::span<std::uint8_t> bytes = graph.allocate({std::ssize(elements.bytes())});
  // The size and the stride of each axis of the result, from the last on.
  std::vector<std::pair<std::size_t, std::size_t>> axes;
  for (const std::size_t axis : order | std::views::reverse) {
    if (shape[axis] > 1) axes.emplace_back(shape[axis], whg1::elements_after(shape, axis));
  }
  std::vector<std::size_t> index(axes.size());
  std::size_t from = 0;
  for (auto next = bytes.begin(); next != bytes.end();) {
    next = std::ranges::copy(elements.slice(from, 1).bytes(), next).out;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      from += axes[k].second;
      if (++index[k] < axes[k].first) break;
      from -= std::exchange(index[k], 0) * axes[k].second;
    }
  }
  return {bytes, elements.width()};
}

whg1::IntArray concatenated(Builder& graph, std::span<const whg1::IntArray> parts,
                            std::int64_t turns) {
  std::int64_t size = 0;
  for (const whg1::IntArray& part : parts) size += std::ssize(part.bytes());
  const std::span<std::uint8_t> bytes = graph.allocate({size});
  std::int64_t start = 0;
  for (const whg1::IntArray& part : parts) {
    if (part.size() == 0) continue;
    const std::int64_t share = std::ssize(part.bytes()) / turns;
    for (std::int64_t turn = 0; turn < turns; ++turn)
      std::copy_n(part.bytes().begin() + turn * share, share,
                  bytes.begin() + turn * (size / turns) + start);
    start += share;
  }
  return {bytes, parts.front().width()};
}

Value without_repeats(Builder& graph, Value constant) {
  const auto count = static_cast<std::size_t>(elements_of(constant.shape));
  graph.spend(static_cast<std::int64_t>(count * sizeof(std::int64_t)));
  std::vector<std::int64_t> values;
  for (std::size_t i = 0; i < count; ++i) values.push_back((*constant.constant)[i]);
  std::size_t inner = 1;
  for (auto size = constant.shape.rbegin(); size != constant.shape.rend(); ++size) {
    const std::size_t block = inner * static_cast<std::size_t>(*size);
    std::vector<std::int64_t> firsts;
    bool varies = false;
    for (std::size_t i = 0; i < values.size() && !varies; ++i) {
      if (i % block < inner) firsts.push_back(values[i]);
      varies = values[i] != values[i - i % block + i % inner];
    }
    if (varies) {
      inner = block;
    } else {
      values = std::move(firsts);
      *size = 1;
    }
  }
  constant.constant = {graph.array(values, whg1::Width::i8)};
  return constant;
}

Layout layout_for_constant(const Shape& constant, const Shape& shape, const Layout& layout) {
  const auto longest = std::ranges::max_element(constant);
  if (longest == constant.end() || *longest == 1 || *longest != elements_of(constant))
    return layout;
  const auto axis = static_cast<std::size_t>(longest - constant.begin());
  const auto axes = by_axis(layout, shape);
  if (axes && std::ranges::all_of((*axes)[axis],
                                  [](const Digit& digit) { return digit.dim == Dim::channels; }))
    return layout;
  return with_axis_in_channels(shape, axis);
}

Value lay_out_constant(Builder& graph, Value value, const Shape& shape, const Layout& layout,
                       TensorId like) {
  const Extent extent = extent_of(layout);
  const auto element = [&](std::int64_t index) {
    return (*value.constant)[static_cast<std::size_t>(index)] - value.offset;
  };
  const auto held_in = [&](TensorId tensor) {
    return Value{shape, value.type, value.offset, {{tensor, layout}}};
  };
  if (elements_of(value.shape) == 1)
    return held_in(graph.add(whg1::Fill{element(0)}, {like}, extent));
  graph.spend(extent.channels * bytes_per_channel);
  if (auto biases = index_by_channel(value.shape, shape, layout)) {
    std::ranges::transform(*biases, biases->begin(), element);
    return held_in(graph.affine(graph.add(whg1::Fill{}, {like}, extent), 1, *biases));
  }
  if (!graph.placing.is_free) throw Cut{"a constant operand varies by position"};
  graph.spend(extent.elements() * static_cast<std::int64_t>(sizeof(std::int64_t)));
  const std::vector<std::size_t> places = places_of(layout);
  std::vector<std::int64_t> elements(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Shape at = whg1::index_at(static_cast<std::int64_t>(i), shape);
    std::int64_t index = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      index = index * value.shape[axis] + at[axis] % value.shape[axis];
    elements[places[i]] = element(index);
  }
  return held_in(constant_tensor(graph, extent, graph.array(elements, whg1::Width::i8), like));
}

}  // namespace wai::importer
