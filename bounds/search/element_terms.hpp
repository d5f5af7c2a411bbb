// The terms of one output element in a real decode, and the sums of them that a measure takes.
#pragma once

#include "bounds/search/evidence.hpp"
#include "bounds/tight/kernel.hpp"
#include "whg1/eval/exact.hpp"

namespace wai::bounds {

// Each function throws whg1::Overflow if an offset puts a sum past 128 bits.
class ElementTerms {
 public:
  // `input` holds a window, beyond which the elements in question read only padding.
  ElementTerms(const Kernel& kernel, const whg1::Tensor& input, const Window& window,
               const Measure& measure)
      : kernel_(kernel), input_(input), window_(window), measure_(measure) {}

  void move_to(const Element& out);

  std::span<const Int128> in_order() const { return in_order_; }
  Int128 sum(Direction direction);
  // That sum with its site.
  Observation observed(Direction direction, WrongIn clipping = WrongIn::no_order);

 private:
  std::span<SumSite::Term> summed(Direction direction);

  const Kernel& kernel_;
  const whg1::Tensor& input_;
  Window window_;
  const Measure& measure_;
  Element out_;
  std::vector<SumSite::Term> terms_;  // that are not 0, in any order
  std::vector<Int128> in_order_;
  whg1::Exact total_;
};

}  // namespace wai::bounds
