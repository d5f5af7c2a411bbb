// The one hot loop: weights reduced, in machine integers, to the few numbers that a rule needs.
#pragma once

#include <functional>
#include <optional>

#include "whg1/lanes.hpp"
#include "whg1/operators.hpp"

namespace wai::bounds {

struct WeightSums {
  Int128 positive = 0;
  Int128 negative = 0;
  bool operator==(const WeightSums&) const = default;
};

struct WeightSummary {
  WeightSums sums;
  Range range;
  bool operator==(const WeightSummary&) const = default;
};

// `weights` is not empty.
WeightSummary summarise(const whg1::IntArray& weights, Lanes lanes = best_lanes());
// The range alone, which takes half the time.
Range extremes(const whg1::IntArray& values, Lanes lanes = best_lanes());

// One output channel of a conv_transpose. Only the tap classes that have a tap are listed, in the
// order of (i mod sh, j mod sw).
struct TransposedSummary {
  std::uint32_t channel = 0;
  std::vector<WeightSums> classes;
  Range range;
};

// Calls `use` for each output channel in turn.
void summarise(const whg1::ConvTranspose& op,
               const std::function<void(const TransposedSummary&)>& use,
               Lanes lanes = best_lanes());

// The sums of (weight * factor) >> shift over the positive and over the negative weights, or
// nothing if a step passes 128 bits.
std::optional<WeightSums> sum_shifted_products(const whg1::IntArray& weights, Int128 factor,
                                               std::uint32_t shift);

}  // namespace wai::bounds
