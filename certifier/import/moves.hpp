// The operators that only move, repeat or fill in elements. Each throws a Cut where the graph has
// no natural way.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::importer {

// `count` positions, from `start` on.
struct Positions {
  std::int64_t start = 0;
  std::int64_t count = 1;
  std::int64_t step = 1;  // positive
};

// One by one. Here the step may be negative.
std::vector<std::int64_t> listed(Builder& graph, Positions positions);

// Those positions of one axis. Any that lie outside it hold 0, and then the step is 1.
TensorId take(Builder& graph, TensorId x, Dim dim, Positions positions);
TensorId concatenate_channels(Builder& graph, std::vector<TensorId> tensors);
// One position for each block, whose channels are its elements in each of the value's parts, end to
// end.
TensorId flatten(Builder& graph, const Value& x, Extent blocks = {});

Value arranged(Builder& graph, Value x, const Layout& wanted);

// The shape has as many elements.
Value reshape(const Builder& graph, Value x, const Shape& shape);
Value transpose(Builder& graph, Value x, const std::vector<std::size_t>& order);
// Positions outside the axis hold the value's offset.
Value take(Builder& graph, Value x, std::size_t axis, Positions positions);
// Any positions inside one axis, in this order.
Value pick(Builder& graph, Value x, std::size_t axis, std::span<const std::int64_t> positions);
// Each position, so many times in a row.
Value repeat(Builder& graph, Value x, std::size_t axis, std::int64_t times);
// Throws a Refusal if the shapes do not suit.
Shape concatenated(std::span<const Shape> shapes, std::size_t axis);
// All have one offset.
Value concatenate(Builder& graph, const std::vector<Value>& values, std::size_t axis);
// Both in one shape and layout, as NumPy broadcasts them. Throws a Refusal if the shapes do not
// suit.
std::pair<Value, Value> broadcast(Builder& graph, Value x, Value y);

}  // namespace wai::importer
