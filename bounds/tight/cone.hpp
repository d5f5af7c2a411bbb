// Which tensors a linear proof passes through, and at how many phases it must be repeated.
//
// Moving the bounded element by one period moves each tensor of the cone by a whole number of
// positions, the same along every path. So a proof at each phase of one period holds everywhere.
#pragma once

#include "bounds/tight/steps.hpp"

namespace wai::bounds {

struct Cone {
  // Each comes before the tensors that it is computed from.
  std::vector<TensorId> tensors;
  std::int64_t row_period = 1;
  std::int64_t column_period = 1;
  bool capped = false;  // it stops short of what the graph would allow
};

// The cone behind the sums of a convolution. One proof at every phase takes at most about
// `most_work` multiplications. No tensor is listed if a proof could gain nothing.
Cone cone_of(const whg1::Graph& graph, const Steps& steps, const whg1::Node& node,
             const Kernel& kernel, double most_work);

}  // namespace wai::bounds
