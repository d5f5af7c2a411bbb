#pragma once

#include "bounds/tight/effort.hpp"
#include "bounds/tight/substitution.hpp"

namespace wai::bounds {

// Tightens the sums of convolutions by linear bounds.
class LinearProver {
 public:
  struct Tightened {
    bool capped = false;  // a cap kept it from using all that feeds the node
    double work = 0;
    ByPlace<Interval> sums{};  // finished, by phase, where later proofs need and can afford them
  };

  LinearProver(const whg1::Graph& graph, const Steps& steps, const Effort& effort)
      : graph_(graph), steps_(steps), effort_(effort) {}

  // Narrows the node's two proofs in about `most_work` multiplications, or in `most_if_capped` if
  // those do not take it all the way back. `anywhere` is null if no later proof needs it.
  Tightened tighten(const whg1::Node& node, NodeProof& inside, NodeProof* anywhere,
                    double most_work, double most_if_capped);

 private:
  const whg1::Graph& graph_;
  const Steps& steps_;
  const Effort& effort_;
  TapOrders tap_orders_;
};

}  // namespace wai::bounds
