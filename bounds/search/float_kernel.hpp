// A convolution in floating point, for a pass in each direction.
#pragma once

#include "bounds/tight/kernel.hpp"

namespace wai::bounds {

class FloatKernel {
 public:
  explicit FloatKernel(const Kernel& kernel);

  // Each adds what one tap carries between all channels of an input position and an output
  // position.
  void forward(std::size_t tap, const double* inputs, double* sums) const;
  void backward(std::size_t tap, const double* sum_gradients, double* input_gradients) const;

 private:
  whg1::IntArray weights_of(std::size_t tap) const;

  Kernel kernel_;
  std::vector<std::uint8_t> weights_;  // in their own width: [tap][output][input in its group]
};

}  // namespace wai::bounds
