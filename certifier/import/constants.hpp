// Constants: moving their elements, and using one as an operand. A graph has no constant tensor, so
// nodes compute it.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::importer {

// These positions of one axis, in this order.
whg1::IntArray picked(Builder& graph, whg1::IntArray elements, const Shape& shape, std::size_t axis,
                      std::span<const std::int64_t> positions);
// Axis k of the result is axis order[k].
whg1::IntArray transposed(Builder& graph, whg1::IntArray elements, const Shape& shape,
                          std::span<const std::size_t> order);
// The parts have one width, and take so many turns to give an equal share of their elements.
whg1::IntArray concatenated(Builder& graph, std::span<const whg1::IntArray> parts,
                            std::int64_t turns);

// The elements are in the graph's order. `like` is any tensor that it may depend on.
TensorId constant_tensor(Builder& graph, Extent extent, whg1::IntArray elements, TensorId like);

// With the size 1 on each axis along which it does not vary.
Value without_repeats(Builder& graph, Value constant);

// For a constant that is broadcast to `shape`: the given layout, unless the constant varies along
// one axis, and that is not in the channels.
Layout layout_for_constant(const Shape& constant, const Shape& shape, const Layout& layout);

// The constant, broadcast to this shape and layout. `like` has its rows and columns. Throws a Cut
// if it varies by position, unless placing is free.
Value lay_out_constant(Builder& graph, Value value, const Shape& shape, const Layout& layout,
                       TensorId like);

}  // namespace wai::importer
