// Which weight meets which input element in one output element of a convolution.
#pragma once

#include "whg1/graph.hpp"

namespace wai::whg1 {

// Along one axis: `count` taps, at kernel positions from `kernel` and input positions from `input`.
struct AxisTaps {
  std::size_t kernel = 0;
  std::size_t input = 0;
  std::size_t count = 0;
};

// Kernel position i reads the input at position * stride + i - pad. Both rise by one a tap.
inline AxisTaps conv_taps(const Axis& axis, std::uint32_t side, std::uint32_t position) {
  const std::int64_t origin = std::int64_t{position} * axis.stride - axis.pad;
  const std::int64_t first = std::max<std::int64_t>(origin, 0);
  const std::int64_t end = std::min<std::int64_t>(origin + axis.kernel, side);
  if (first >= end) return {};
  return {static_cast<std::size_t>(first - origin), static_cast<std::size_t>(first),
          static_cast<std::size_t>(end - first)};
}

// Input position u meets kernel position i where u * stride + i - pad = position. With each tap the
// input position rises by one, and the kernel position falls by the stride.
inline AxisTaps transposed_taps(const Axis& axis, std::uint32_t side, std::uint32_t position) {
  const std::size_t reach = std::size_t{position} + axis.pad;
  const std::size_t first = reach < axis.kernel ? 0 : (reach - axis.kernel) / axis.stride + 1;
  const std::size_t end = std::min<std::size_t>(reach / axis.stride + 1, side);
  if (first >= end) return {};
  return {reach - first * axis.stride, first, end - first};
}

// How an input's elements are numbered: [c][y][x] as in a Tensor, or [y][x][c].
enum class Order : std::uint8_t { channels_first, channels_last };

struct Steps {
  std::size_t channel;
  std::size_t place;
};

inline Steps steps_of(Order order, std::uint32_t channels, Size size) {
  if (order == Order::channels_last) return {1, channels};
  return {std::size_t{size.height} * size.width, 1};
}

// Each calls visit(weight index, input element index) for every tap of output element
// [out_channel][y][x] that lies inside the input.

template <class Visit>
void for_each_tap(const Conv& op, std::uint32_t in_channels, Size in_size,
                  std::uint32_t out_channel, std::uint32_t y, std::uint32_t x, Visit&& visit,
                  Order order = Order::channels_first) {
  const AxisTaps rows = conv_taps(op.rows, in_size.height, y);
  const AxisTaps columns = conv_taps(op.columns, in_size.width, x);
  if (rows.count == 0 || columns.count == 0) return;
  const std::size_t depth = in_channels / op.groups;
  const std::size_t first_channel = out_channel / (op.out_channels / op.groups) * depth;
  const std::size_t kernel_plane = std::size_t{op.rows.kernel} * op.columns.kernel;
  const Steps steps = steps_of(order, in_channels, in_size);
  for (std::size_t i = 0; i < rows.count; ++i) {
    for (std::size_t j = 0; j < columns.count; ++j) {
      const std::size_t tap = (rows.kernel + i) * op.columns.kernel + columns.kernel + j;
      const std::size_t place = (rows.input + i) * in_size.width + columns.input + j;
      for (std::size_t c = 0; c < depth; ++c) {
        visit((out_channel * depth + c) * kernel_plane + tap,
              (first_channel + c) * steps.channel + place * steps.place);
      }
    }
  }
}

template <class Visit>
void for_each_tap(const ConvTranspose& op, std::uint32_t in_channels, Size in_size,
                  std::uint32_t out_channel, std::uint32_t y, std::uint32_t x, Visit&& visit,
                  Order order = Order::channels_first) {
  const AxisTaps rows = transposed_taps(op.rows, in_size.height, y);
  const AxisTaps columns = transposed_taps(op.columns, in_size.width, x);
  if (rows.count == 0 || columns.count == 0) return;
  const std::size_t kernel_plane = std::size_t{op.rows.kernel} * op.columns.kernel;
  const Steps steps = steps_of(order, in_channels, in_size);
  for (std::size_t i = 0; i < rows.count; ++i) {
    for (std::size_t j = 0; j < columns.count; ++j) {
      const std::size_t tap = (rows.kernel - i * op.rows.stride) * op.columns.kernel +
                              columns.kernel - j * op.columns.stride;
      const std::size_t place = (rows.input + i) * in_size.width + columns.input + j;
      for (std::size_t c = 0; c < in_channels; ++c) {
        visit((c * op.out_channels + out_channel) * kernel_plane + tap,
              c * steps.channel + place * steps.place);
      }
    }
  }
}

}  // namespace wai::whg1
