// Bounds one sum from above by substituting linear bounds back toward the graph's inputs.
#pragma once

#include <map>

#include "bounds/tight/cone.hpp"
#include "bounds/tight/through_kernel.hpp"

namespace wai::bounds {

using TapOrders = std::map<const whg1::Node*, TapOrder>;

// The sum of one output element's terms, each times `sign`.
struct Objective {
  enum class Terms : std::uint8_t { all, positive };

  const whg1::Node* node = nullptr;
  Element element;
  std::int64_t sign = 1;
  Terms terms = Terms::all;
  Reach reach = Reach::inside;
  // Coefficients are scaled by 2 to this power, so that rounding them costs next to nothing.
  std::uint32_t fraction_bits = 0;
};

struct LinearSetting {
  const whg1::Graph& graph;
  const Steps& steps;
  const Cone& cone;
  const TapOrders& tap_orders;  // of the objective's node and of each convolution in the cone
  const Effort& effort;
};

// An upper bound, or nothing if none was found. It stops early at one that is `enough` or less.
std::optional<Int128> bound_from_above(const LinearSetting& setting, const Objective& objective,
                                       Int128 enough);

}  // namespace wai::bounds
