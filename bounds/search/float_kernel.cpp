#include "bounds/search/float_kernel.hpp"

#include <numeric>

#include "whg1/lanes.hpp"

namespace wai::bounds {
namespace {

// Calls visit(output channel, its first input channel, its weights as a function of the input).
template <class Visit>
void for_each_output(const Kernel& kernel, const whg1::IntArray& weights, const Visit& visit) {
  const std::size_t depth = kernel.depth;
  const std::size_t fan = kernel.out_channels / (kernel.in_channels / depth);
  with_type(weights.width(), [&]<class Weight>(Weight) {
    run_with(best_lanes(), [&] {
      const std::uint8_t* row = weights.bytes().data();
      for (std::size_t first = 0, out = 0; first < kernel.in_channels; first += depth) {
        for (const std::size_t end = out + fan; out < end; ++out, row += depth * sizeof(Weight))
          visit(out, first, [row](std::size_t i) {
            return static_cast<double>(whg1::load_element<Weight>(row, i));
          });
      }
    });
  });
}

}  // namespace

FloatKernel::FloatKernel(const Kernel& kernel)
    : kernel_(kernel), weights_(kernel.weights.bytes().size()) {
  const std::size_t size = size_of(kernel.weights.width());
  for (std::uint32_t out = 0; out < kernel.out_channels; ++out) {
    for (std::uint32_t in = 0; in < kernel.depth; ++in) {
      const Bytes plane = kernel.plane(out, in).bytes();
      for (std::size_t tap = 0; tap < kernel.taps(); ++tap)
        std::memcpy(&weights_[((tap * kernel.out_channels + out) * kernel.depth + in) * size],
                    &plane[tap * size], size);
    }
  }
}

whg1::IntArray FloatKernel::weights_of(std::size_t tap) const {
  return whg1::IntArray(weights_, kernel_.weights.width())
      .row(tap, std::size_t{kernel_.out_channels} * kernel_.depth);
}

// The sums side by side are spelt out, so that every processor rounds alike.
void FloatKernel::forward(std::size_t tap, const double* inputs, double* sums) const {
  constexpr std::size_t side_by_side = 16;
  const std::size_t depth = kernel_.depth;
  for_each_output(kernel_, weights_of(tap),
                  [=](std::size_t out, std::size_t first, const auto& weight) {
                    double sum = 0;
                    std::size_t i = 0;
                    if (depth >= side_by_side) {
                      std::array<double, side_by_side> parts{};
                      for (; i + side_by_side <= depth; i += side_by_side) {
#pragma GCC unroll 1
                        for (std::size_t k = 0; k < side_by_side; ++k)
                          parts[k] += weight(i + k) * inputs[first + i + k];
                      }
                      sum = std::accumulate(parts.begin(), parts.end(), 0.0);
                    }
                    for (; i < depth; ++i) sum += weight(i) * inputs[first + i];
                    sums[out] += sum;
                  });
}

void FloatKernel::backward(std::size_t tap, const double* sum_gradients,
                           double* input_gradients) const {
  const std::size_t depth = kernel_.depth;
  for_each_output(kernel_, weights_of(tap),
                  [=](std::size_t out, std::size_t first, const auto& weight) {
                    const double factor = sum_gradients[out];
                    if (factor == 0) return;
                    double* __restrict targets = input_gradients + first;
                    for (std::size_t i = 0; i < depth; ++i) targets[i] += factor * weight(i);
                  });
}

}  // namespace wai::bounds
