// Which tensors a linear proof passes through, and at how many phases it must be repeated.
//
// Moving the bounded element by one period moves each tensor of the cone by a whole number of
// positions, the same along every path. So a proof at each phase of one period holds everywhere.
#pragma once

#include <map>

#include "bounds/tight/steps.hpp"

namespace wai::bounds {

struct Cone {
  // Each comes before the tensors that it is computed from.
  std::vector<TensorId> tensors;
  Period period;
  // How far one period moves each tensor that a form can reach.
  std::map<TensorId, Period> repeats;
  double work = 0;      // of one proof at every phase
  bool capped = false;  // it stops short of what the graph would allow
};

// The cone behind the sums of a convolution. One proof at every phase takes at most about
// `most_work` multiplications. It has no repeats if no proof can be made.
Cone cone_of(const whg1::Graph& graph, const Steps& steps, const whg1::Node& node,
             const Kernel& kernel, double most_work);

}  // namespace wai::bounds
