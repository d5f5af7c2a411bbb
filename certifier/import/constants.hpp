// Constant operands. A graph can hold one only if it is the same at every position.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::importer {

// With the size 1 on each axis along which it does not vary.
Value without_repeats(Builder& graph, Value constant);

// For a constant that is broadcast to `shape`: the given layout, unless the constant varies along
// one axis, and that is not in the channels.
Layout layout_for_constant(const Shape& constant, const Shape& shape, const Layout& layout);

// The constant, broadcast to this shape and layout. `like` has its rows and columns. Throws a Cut
// if it varies by position.
Value lay_out_constant(Builder& graph, Value value, const Shape& shape, const Layout& layout,
                       TensorId like);

}  // namespace wai::importer
