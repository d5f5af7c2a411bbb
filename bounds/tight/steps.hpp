// What the linear proof knows of each tensor, ready for substitution.
//
// Every tensor is given a value at every position of a grid with no borders. Inside, it is the real
// value. Outside, a convolution computes as usual on its input extended by zeros, an elementwise
// operator or a move applies to such values, a check policy acts as a clamp, and any other tensor
// takes some value within its real interval.
#pragma once

#include "bounds/tight/by_place.hpp"
#include "bounds/tight/channel_rules.hpp"

namespace wai::bounds {

struct TensorStep {
  // Empty if the tensor is too wide, or has too many channels, for a linear form to reach it, or if
  // it made room for later ones.
  ByPlace<Range> values;
  ByPlace<PiecewiseLinear> positive_part;  // max(x, 0)
  ByPlace<PiecewiseLinear> negative_part;  // min(x, 0)

  // Null if forms stop at this tensor; the rest is then empty.
  const whg1::Node* node = nullptr;
  ByPlace<PiecewiseLinear> policy;    // empty if derived
  ByPlace<PiecewiseLinear> function;  // of relu, leaky, clamp and abs
  ByPlace<Range> requantised;         // rq.t
  std::vector<whg1::Requant::Channel> requant;
  std::optional<Move> move;
  std::optional<Kernel> kernel;
};

// What the interval pass has proved of one tensor, for either reach.
struct TensorFacts {
  const ChannelIntervals& values;
  const NodeProof* node = nullptr;
};

using Steps = Table<TensorId, TensorStep>;

// Whether a linear form can be substituted through the node.
bool is_linear(const whg1::Graph& graph, const whg1::Node& node);

// `node` defines the tensor, or is null for a graph input. The steps of its inputs exist already.
// `sums` are a convolution's finished sums, if they were proved by phase.
TensorStep make_step(const whg1::LoadedGraph& loaded, const Steps& steps, TensorId tensor,
                     const whg1::Node* node, const TensorFacts& inside, const TensorFacts& anywhere,
                     const ByPlace<Interval>& sums);

}  // namespace wai::bounds
