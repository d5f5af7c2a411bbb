// Convolutions whose weights are 0 or 1, which move elements.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::importer {

// A convolution along one axis. Weight i of output channel c is 1 where `is_one` says so.
template <whg1::Convolution Op>
TensorId select(Builder& graph, TensorId x, Op op, Dim dim, whg1::Axis axis, Extent extent,
                const std::function<bool(std::int64_t c, std::int64_t i)>& is_one) {
  std::int64_t length = graph.extent(x).channels * axis.kernel;
  if constexpr (std::same_as<Op, whg1::Conv>) length /= op.groups;
  const std::span<std::uint8_t> weights = graph.allocate({extent.channels, length});
  for (std::int64_t i = 0; i < std::ssize(weights); ++i)
    weights[static_cast<std::size_t>(i)] = is_one(i / length, i % length) ? 1 : 0;
  op.out_channels = narrow(extent.channels);
  (dim == Dim::rows ? op.rows : op.columns) = axis;
  op.requant = graph.no_scaling();
  op.weights = {weights, whg1::Width::i8};
  return graph.add(op, {x}, extent);
}

inline whg1::Conv by_channel(const Builder& graph, TensorId x) {
  return {.groups = narrow(graph.extent(x).channels)};
}

}  // namespace wai::importer
