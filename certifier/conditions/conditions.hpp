// conditions/ judges the facts of one node against a target. Each condition is written once, for a
// model and for a certificate alone. Start at conditions.cpp, which leaves a convolution's operands
// and sums, and any requantisation, to the files of those names. node_case.hpp judges one range,
// judgement.hpp combines the outcomes, and objection.hpp has their reasons.
#pragma once

#include "bounds/weights.hpp"
#include "certifier/conditions/node_case.hpp"

namespace wai::audit {

// Every condition of the target. The graph's inputs and scalars are judged with its first node.
Judgement judge_node(const NodeCase& node);

// A conv or conv_transpose. A certificate alone has neither its kernel nor its weights.
struct Convolution {
  explicit Convolution(const NodeCase& of);

  const NodeCase& node;
  whg1::SumKeys keys;
  std::optional<bounds::Kernel> kernel;
  std::vector<bounds::WeightSummary> weights;  // of each output channel
};

// With rewrites 5 and 6. One mode must serve the whole node.
Judgement judge_convolution(const Convolution& sum);

Judgement judge_kernel_limits(const Convolution& sum);
Judgement judge_weights(const Convolution& sum, const Mode& mode);

// Rewrite 6.
struct Activations {
  Judgement judgement;
  // Nothing unless the proved activations fit with it.
  std::optional<Number> offset{};
  // Whether real activations need that very offset, and no smaller one.
  bool offset_is_certain = false;
};

Activations judge_activations(const Convolution& sum, const Mode& mode);

}  // namespace wai::audit
