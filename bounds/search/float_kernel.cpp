#include "bounds/search/float_kernel.hpp"

namespace wai::bounds {
namespace {

// Each of `count` sources adds a multiple of its row of weights to its group's `row` targets.
void spread(const float* weights, const double* sources, std::size_t count, std::size_t group_size,
            double* targets, std::size_t row) {
  for (std::size_t first = 0; first < count; first += group_size, targets += row) {
    for (std::size_t source = first; source < first + group_size; ++source, weights += row) {
      const double factor = sources[source];
      if (factor == 0) continue;
      for (std::size_t i = 0; i < row; ++i) targets[i] += factor * weights[i];
    }
  }
}

}  // namespace

FloatKernel::FloatKernel(const Kernel& kernel)
    : in_channels_(kernel.in_channels),
      out_channels_(kernel.out_channels),
      depth_(kernel.depth),
      fan_(out_channels_ / (in_channels_ / depth_)),
      by_input_(kernel.weights.size()),
      by_output_(kernel.weights.size()) {
  for (std::uint32_t out = 0; out < out_channels_; ++out) {
    for (std::uint32_t in = 0; in < depth_; ++in) {
      const whg1::IntArray plane = kernel.plane(out, in);
      for (std::size_t tap = 0; tap < plane.size(); ++tap) {
        const auto weight = static_cast<float>(plane[tap]);
        by_input_[(tap * in_channels_ + kernel.first_input(out) + in) * fan_ + out % fan_] = weight;
        by_output_[(tap * out_channels_ + out) * depth_ + in] = weight;
      }
    }
  }
}

void FloatKernel::forward(std::size_t tap, const double* inputs, double* sums) const {
  spread(&by_input_[tap * in_channels_ * fan_], inputs, in_channels_, depth_, sums, fan_);
}

void FloatKernel::backward(std::size_t tap, const double* sum_gradients,
                           double* input_gradients) const {
  spread(&by_output_[tap * out_channels_ * depth_], sum_gradients, out_channels_, fan_,
         input_gradients, depth_);
}

}  // namespace wai::bounds
