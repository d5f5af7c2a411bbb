// The sums of one output channel of a convolution, from one interval for each input channel.
#pragma once

#include "bounds/interval.hpp"
#include "bounds/tight/kernel.hpp"

namespace wai::bounds {

// The pre bias is in none of them.
struct SumBounds {
  Interval term;
  Interval partial;   // any of one element's terms, summed in any order; it holds 0
  Interval finished;  // all of them
};

// Where an output element may lie. `anywhere` is for the linear proof, which also gives values to
// positions beyond a tensor's borders; there, every tap can miss.
enum class Reach : std::uint8_t { inside, anywhere };

struct Activations {
  std::span<const Interval> channels;
  // Added to every activation, and held by the padding.
  Number offset = 0;
};

SumBounds bound_sum(const Kernel& kernel, std::uint32_t channel, const Activations& x, Reach reach,
                    const IntervalArithmetic& math);

// The sum of at most `count` terms of one element.
Interval bound_few_terms(const Kernel& kernel, std::uint32_t channel, const Activations& x,
                         std::size_t count, const IntervalArithmetic& math);

}  // namespace wai::bounds
