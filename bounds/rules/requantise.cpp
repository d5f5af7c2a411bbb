#include "bounds/rules/rules.hpp"

namespace wai::bounds {
namespace {

// The hull over channels of RQ(value + pre).
Interval requantise_channels(const Interval& value, const whg1::Requant& requant, NodePass& pass) {
  if (requant.uniform()) return requantise(value, requant.channel(0), pass.whole_scope());
  Hull result;
  for (const std::uint32_t channel : pass.scope().each()) {
    const whg1::Requant::Channel rq = requant.channel(channel);
    const ChannelPass at = pass.channel(channel);
    result.add(requantise(at.offset(value, rq.pre_bias), rq, at));
  }
  return result.interval();
}

}  // namespace

Interval requantise(const Interval& t, const whg1::Requant::Channel& rq, const ChannelPass& at) {
  at.record(Key::rq_t, t);
  const Interval p = at.scaled(rq.multiplier, t);
  const bool adds_half = rq.rounding != whg1::Rounding::floor && rq.shift >= 1;
  at.record(Key::rq_p,
            {p.lo, at.add(p.hi, adds_half ? Number::power_of_two(rq.first_shift() - 1) : 0)});
  const Interval q = at.record(
      Key::rq_q, {at.round(p.lo, rq.shift, rq.rounding), at.round(p.hi, rq.shift, rq.rounding)});
  return at.record(Key::rq_y, at.offset(q, rq.post_bias));
}

Interval bound(const whg1::Rescale& op, NodePass& pass) {
  return requantise_channels(pass.x(), op.requant, pass);
}

Interval bound(const whg1::Mul& op, NodePass& pass) {
  const ChannelPass at = pass.whole_scope();
  return requantise_channels(at.record(Key::mul_p, at.product(pass.x(), pass.y())), op.requant,
                             pass);
}

// Rows outside the scalar's range can never be chosen, so they do not count. Of the others, the
// least and the greatest multiplier give the widest products, and all that follows is monotonic.
Interval bound(const whg1::Chscale& op, NodePass& pass) {
  const Range rows = pass.graph().scalars[op.scalar];
  Hull result;
  for (const std::uint32_t channel : pass.scope().each()) {
    whg1::Requant::Channel rq = op.channel(static_cast<std::size_t>(rows.lo), channel);
    Range multipliers{rq.multiplier, rq.multiplier};
    for (std::int64_t row = rows.lo + 1; row <= rows.hi; ++row) {
      const std::int64_t multiplier = op.channel(static_cast<std::size_t>(row), channel).multiplier;
      multipliers = multipliers.joined({multiplier, multiplier});
    }
    for (const std::int64_t end : {multipliers.lo, multipliers.hi}) {
      rq.multiplier = end;
      result.add(requantise(pass.x(), rq, pass.channel(channel)));
    }
  }
  return result.interval();
}

}  // namespace wai::bounds
