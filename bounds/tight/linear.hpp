#pragma once

#include "bounds/effort.hpp"
#include "bounds/tight/substitution.hpp"

namespace wai::bounds {

// Tightens the sums of convolutions by linear bounds.
class LinearProver {
 public:
  LinearProver(const whg1::Graph& graph, const Steps& steps, const Effort& effort)
      : graph_(graph), steps_(steps), effort_(effort) {}

  // Narrows the node's two proofs in about `most_work` multiplications. `anywhere` is null if no
  // later proof needs it. Gives false if a cap kept it from using all that feeds the node.
  bool tighten(const whg1::Node& node, NodeProof& inside, NodeProof* anywhere, double most_work);

 private:
  const whg1::Graph& graph_;
  const Steps& steps_;
  const Effort& effort_;
  TapOrders tap_orders_;
};

}  // namespace wai::bounds
