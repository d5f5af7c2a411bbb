// conditions/ judges the facts of one node against a target. Each condition is written once, for a
// model and for a certificate alone. Start at conditions.cpp. It leaves a convolution to
// mode_conditions.cpp, which chooses its modes and then follows the data's way: operands, sums,
// requantisation, each in the file of that name. interpreter_conditions.cpp takes the place of them
// all for a .tflite model in its own interpreter. node_case.hpp judges one range, judgement.hpp
// combines the outcomes, objection.hpp has their reasons, and figures.hpp their widths.
#pragma once

#include "bounds/weights.hpp"
#include "certifier/conditions/node_case.hpp"

namespace wai::audit {

// Every condition of the target. The graph's inputs and scalars are judged with its first node.
Judgement judge_node(const NodeCase& node);

inline bool serves_lowering(const report::CertifiedGraph& graph, NodeId id) {
  return has_duty(graph.source_of(id).origin.get(), whg1::Origin::Duty::lowering);
}

// Whether the target says anything about such a node.
inline bool is_inside_claim(const Target& target, const report::CertifiedGraph& graph, NodeId id) {
  return !target.software_operators || (graph.nodes[id].sum_keys() && !serves_lowering(graph, id));
}

// For a node of a .tflite model, in place of all other conditions.
Judgement judge_in_interpreter(const NodeCase& node);
// Tells each objection to the model's own sum what a wider accumulator would have to hold.
void add_sum_needs(const NodeCase& node, const Limit& limit, std::span<Objection> objections);

// A conv or conv_transpose. A certificate alone has neither its kernel nor its weights.
struct Convolution {
  explicit Convolution(const NodeCase& of);

  const NodeCase& node;
  whg1::SumKeys keys;
  std::optional<bounds::Kernel> kernel;
  whg1::SumShape shape;                        // if there is a kernel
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
