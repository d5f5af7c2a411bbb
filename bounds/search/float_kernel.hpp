// A convolution's weights in floating point, laid out for a pass in each direction.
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
  std::size_t in_channels_;
  std::size_t out_channels_;
  std::size_t depth_;             // input channels of a group
  std::size_t fan_;               // output channels of a group
  std::vector<float> by_input_;   // [tap][input][output in its group]
  std::vector<float> by_output_;  // [tap][output][input in its group]
};

}  // namespace wai::bounds
