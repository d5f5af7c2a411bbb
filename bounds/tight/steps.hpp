// What the linear proof knows of each tensor, ready for substitution.
//
// Every tensor is given a value at every position of a grid with no borders. Inside, it is the real
// value. Outside, a convolution computes as usual on its input extended by zeros, an elementwise
// operator or a move applies to such values, a check policy acts as a clamp, and any other tensor
// takes some value within its real interval.
#pragma once

#include "bounds/tight/channel_rules.hpp"
#include "bounds/tight/form.hpp"

namespace wai::bounds {

// One fact for each channel: at positions surely inside the tensor, and at any position.
template <class Fact>
struct ByReach {
  std::vector<Fact> inside;
  std::vector<Fact> anywhere;

  bool empty() const { return inside.empty(); }
  const Fact& at(const Form& form, const Element& element) const {
    return (form.is_sure(element) ? inside : anywhere)[element.channel];
  }
};

struct TensorStep {
  // Empty if the tensor is too wide, or has too many channels, for a linear form to reach it.
  ByReach<Range> values;
  ByReach<Bend> positive_part;  // max(x, 0)
  ByReach<Bend> negative_part;  // min(x, 0)

  // Null if forms stop at this tensor; the rest is then empty.
  const whg1::Node* node = nullptr;
  ByReach<Bend> policy;        // empty if derived
  ByReach<Bend> function;      // of relu, leaky, clamp and abs
  ByReach<Range> requantised;  // rq.t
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
TensorStep make_step(const whg1::Graph& graph, const Steps& steps, TensorId tensor,
                     const whg1::Node* node, const TensorFacts& inside,
                     const TensorFacts& anywhere);

}  // namespace wai::bounds
