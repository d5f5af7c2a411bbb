// How a convolution walks over its input along one axis. A conv has one walk. A conv_transpose has
// one for each class of output positions, which is like a conv of stride 1 with some of the taps.
#pragma once

#include "whg1/operators.hpp"

namespace wai::whg1::fast {

// The n-th output lies at first_output + n * output_step. Its t-th tap reads the input at
// first_input + n * input_step + t, with the kernel's position first_tap + t * tap_step.
struct Walk {
  std::int64_t outputs = 0;
  std::int64_t first_output = 0;
  std::int64_t output_step = 1;
  std::int64_t taps = 0;
  std::int64_t first_input = 0;  // negative in the padding
  std::int64_t input_step = 1;
  std::int64_t first_tap = 0;
  std::int64_t tap_step = 1;

  std::int64_t last_input() const { return first_input + (outputs - 1) * input_step + taps - 1; }
};

inline std::vector<Walk> walks_of(const Conv& /*op*/, const Axis& axis, std::int64_t outputs) {
  return {{.outputs = outputs,
           .taps = axis.kernel,
           .first_input = -std::int64_t{axis.pad},
           .input_step = axis.stride}};
}

inline std::vector<Walk> walks_of(const ConvTranspose& /*op*/, const Axis& axis,
                                  std::int64_t outputs) {
  std::vector<Walk> walks;
  const std::int64_t stride = axis.stride;
  for (std::int64_t first = 0; first < std::min(stride, outputs); ++first) {
    const std::int64_t lowest_tap = (first + axis.pad) % stride;
    if (lowest_tap >= axis.kernel) continue;
    const std::int64_t taps = (axis.kernel - 1 - lowest_tap) / stride + 1;
    walks.push_back({.outputs = (outputs - first - 1) / stride + 1,
                     .first_output = first,
                     .output_step = stride,
                     .taps = taps,
                     .first_input = (first + axis.pad) / stride - (taps - 1),
                     .first_tap = lowest_tap + (taps - 1) * stride,
                     .tap_step = -stride});
  }
  return walks;
}

// The walks of one axis, and the input positions that they read.
struct Walks {
  explicit Walks(std::vector<Walk> walks) : all(std::move(walks)) {
    for (const Walk& walk : all) {
      read = read.joined({walk.first_input, walk.last_input()});
      most_taps = std::max(most_taps, walk.taps);
      most_outputs = std::max(most_outputs, walk.outputs);
    }
  }

  std::int64_t length() const { return read.hi - read.lo + 1; }

  std::vector<Walk> all;
  Range read{};
  std::int64_t most_taps = 0;
  std::int64_t most_outputs = 0;
};

}  // namespace wai::whg1::fast
