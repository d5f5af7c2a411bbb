// conv and conv_transpose seen alike: which weights an output channel has, and what they read.
#pragma once

#include "whg1/graph.hpp"

namespace wai::bounds {

class Kernel {
 public:
  // Nothing for any other operator.
  static std::optional<Kernel> of(const whg1::Graph& graph, const whg1::Node& node);

  bool transposed = false;
  std::uint32_t out_channels = 1;
  std::uint32_t in_channels = 1;
  std::uint32_t depth = 1;  // the input channels that one output channel reads
  whg1::Axis rows;
  whg1::Axis columns;
  whg1::IntArray weights;
  const whg1::Requant* requant = nullptr;
  whg1::SumKeys keys{};

  std::size_t taps() const { return std::size_t{rows.kernel} * columns.kernel; }
  bool pads() const { return !transposed && (rows.pad != 0 || columns.pad != 0); }

  std::uint32_t first_input(std::uint32_t out_channel) const {
    return out_channel / (out_channels / (in_channels / depth)) * depth;
  }

  // The [kh][kw] weights by which an output channel reads its `input`-th input channel.
  whg1::IntArray plane(std::uint32_t out_channel, std::uint32_t input) const {
    return weights.row(transposed ? std::size_t{input} * out_channels + out_channel
                                  : std::size_t{out_channel} * depth + input,
                       taps());
  }

  // The taps of one output element all have one class. A conv has one.
  std::uint32_t classes(const whg1::Axis& axis) const {
    return transposed ? std::min(axis.stride, axis.kernel) : 1;
  }
  std::size_t classes() const { return std::size_t{classes(rows)} * classes(columns); }
  bool has_empty_class() const {
    return transposed && (rows.stride > rows.kernel || columns.stride > columns.kernel);
  }

  // Whether, at some size and position, this tap of an element's class falls outside the input.
  bool can_miss(const whg1::Axis& axis, std::uint32_t tap) const;

  // Calls visit(tap, input position) for each tap of that output position along one axis, on a
  // grid with no borders.
  template <class Visit>
  void for_each_tap(const whg1::Axis& axis, std::int64_t position, const Visit& visit) const {
    const std::int64_t stride = axis.stride;
    if (!transposed) {
      for (std::int64_t tap = 0; tap < axis.kernel; ++tap)
        visit(tap, position * stride + tap - axis.pad);
      return;
    }
    const std::int64_t spread = position + axis.pad;
    for (std::int64_t tap = (spread % stride + stride) % stride; tap < axis.kernel; tap += stride) {
      visit(tap, (spread - tap) / stride);
    }
  }
};

}  // namespace wai::bounds
