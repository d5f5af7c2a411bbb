// One channel's sum as a target forms it, after any rewrite.
#pragma once

#include "certifier/conditions/node_case.hpp"

namespace wai::audit {

struct ChannelSum {
  std::uint32_t channel = 0;
  Interval partial;   // of the terms alone
  Interval finished;  // the same
  Number bias;        // in the accumulator
  Number to_t;        // from the finished terms to the model's rq.t

  // The model's rq.t for each value that the accumulator may end with.
  Interval as_t(const Interval& held, const Math& math) const {
    return math.offset(held, math.subtract(to_t, bias));
  }
};

// Of partial sums: the end that has the bias's sign takes it.
inline Interval with_bias(const Interval& terms, const Number& bias, const Math& math) {
  return math.sum(terms, with_zero(Interval::point(bias)));
}

// For an accumulator that saturates, and partial sums that are not proved to fit it. `value` is
// those sums, by the measure of their terms.
Judgement judge_saturating(const NodeCase& node, const quantity::Sum& what, const Limit& limit,
                           const ChannelSum& sum, const ChannelValue& value);

}  // namespace wai::audit
