// conditions/ judges the facts of one node against a target. Each condition is written once, for a
// model and for a certificate alone. Start at conditions.cpp. It leaves a convolution to
// mode_conditions.cpp, which chooses its modes and then follows the data's way: operands, sums,
// requantisation, each in the file of that name. node_case.hpp judges one range, judgement.hpp
// combines the outcomes, and objection.hpp has their reasons.
#pragma once

#include "bounds/weights.hpp"
#include "certifier/conditions/node_case.hpp"

namespace wai::audit {

// Every condition of the target. The graph's inputs and scalars are judged with its first node.
Judgement judge_node(const NodeCase& node);

// Whether the target says anything about such a node.
inline bool is_inside_claim(const Target& target, const bounds::NodeBounds& node) {
  return !target.software_operators || node.sum_keys();
}

// A conv or conv_transpose. A certificate alone has neither its kernel nor its weights.
struct Convolution {
  explicit Convolution(const NodeCase& of);

  const NodeCase& node;
  whg1::SumKeys keys;
  std::optional<bounds::Kernel> kernel;
  std::vector<bounds::WeightSummary> weights;  // of each output channel
};

// One mode must serve the whole node.
Judgement judge_convolution(const Convolution& sum);

// With rewrite 5.
Judgement judge_shape(const Convolution& sum, const ShapeLimits& limits);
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

// Each channel's sums, bias and requantisation.
Judgement judge_channels(const Convolution& sum, const Mode& mode, const Activations& activations);

// A gram or apply, on hardware that does nothing but sums.
Judgement judge_matrix_product(const NodeCase& node, const Mode& mode);

}  // namespace wai::audit
