#include "certifier/import/constants.hpp"

namespace wai::importer {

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
  Shape moved = shape;
  std::rotate(moved.begin() + (longest - constant.begin()),
              moved.begin() + (longest - constant.begin()) + 1, moved.end());
  std::vector<Layout> wanted = by_axis(natural_layout(moved), moved).value();
  std::rotate(wanted.begin() + (longest - constant.begin()), wanted.end() - 1, wanted.end());
  return joined(wanted);
}

Value lay_out_constant(Builder& graph, Value value, const Shape& shape, const Layout& layout,
                       TensorId like) {
  const Extent extent = extent_of(layout);
  const auto element = [&](std::int64_t index) {
    return (*value.constant)[static_cast<std::size_t>(index)] - value.offset;
  };
  if (elements_of(value.shape) == 1)
    return {shape,
            value.type,
            value.offset,
            {{graph.add(whg1::Fill{element(0)}, {like}, extent), layout}}};
  const char* const varies = "a constant operand varies by position";
  const auto axes = by_axis(layout, shape);
  if (!axes) throw Cut{varies};
  graph.spend(extent.channels * bytes_per_channel);
  std::vector<std::int64_t> biases;
  for (std::int64_t channel = 0; channel < extent.channels; ++channel) {
    std::int64_t index = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      for (const Digit& digit : value.shape[axis] == 1 ? Layout() : (*axes)[axis]) {
        if (digit.dim != Dim::channels) throw Cut{varies};
        index = index * digit.size + channel / digit.step % digit.size;
      }
    }
    biases.push_back(element(index));
  }
  const TensorId zeros = graph.add(whg1::Fill{}, {like}, extent);
  return {shape, value.type, value.offset, {{graph.affine(zeros, 1, biases), layout}}};
}

}  // namespace wai::importer
