// The conditions on a convolution's shape, weights and activations.
#pragma once

#include "bounds/weights.hpp"
#include "certifier/audit/node_case.hpp"

namespace wai::audit {

// With rewrite 5.
Judgement judge_kernel_limits(const NodeCase& node, const bounds::Kernel& kernel);

// Of each output channel.
std::vector<bounds::WeightSummary> summarise_channels(const bounds::Kernel& kernel);

Judgement judge_weights(std::span<const bounds::WeightSummary> channels, const Mode& mode);

// Rewrite 6.
struct Activations {
  Judgement judgement{};
  // Nothing unless the proved activations fit with it.
  std::optional<Number> offset{};
  // Whether the real activations need that very offset, and no smaller one.
  bool offset_is_certain = false;
};

Activations judge_activations(const NodeCase& node, const bounds::Kernel& kernel, const Mode& mode);

}  // namespace wai::audit
