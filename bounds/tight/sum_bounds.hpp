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

// The kernel and the arithmetic's flag must outlive it.
class ChannelSums {
 public:
  // `offset` is added to every activation, and held by the padding.
  ChannelSums(const Kernel& kernel, std::span<const Interval> inputs, const Number& offset,
              const IntervalArithmetic& math);

  SumBounds of_all_terms(std::uint32_t channel, Reach reach) const;
  // The sum of at most `count` terms of one element.
  Interval of_few_terms(std::uint32_t channel, std::size_t count) const;

 private:
  // For each input channel. `Ends` is a Range if no sum can leave 64 bits, and else an Interval.
  template <class Ends>
  struct Activations {
    std::vector<Ends> real;
    std::vector<Ends> or_padding;
  };

  template <class Sum, class Ends>
  std::vector<Sum> by_class(const Activations<Ends>& x, std::uint32_t channel, Reach reach,
                            const Sum& empty) const;

  const Kernel& kernel_;
  IntervalArithmetic math_;
  std::variant<Activations<Interval>, Activations<Range>> activations_;
};

}  // namespace wai::bounds
