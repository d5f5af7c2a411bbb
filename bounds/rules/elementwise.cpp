#include "bounds/rules/rules.hpp"
#include "whg1/refusal.hpp"

namespace wai::bounds {

Interval bound(const whg1::Add& /*op*/, NodePass& pass) {
  return pass.whole_scope().sum(pass.x(), pass.y());
}

Interval bound(const whg1::ChunkAdd& /*op*/, NodePass& pass) {
  return pass.whole_scope().sum(pass.x(), pass.x());
}

Interval bound(const whg1::Clamp& op, NodePass& pass) {
  return clamped(pass.x(), Interval::of(op.range));
}

Interval bound(const whg1::Relu& /*op*/, NodePass& pass) {
  return {max(pass.x().lo, 0), max(pass.x().hi, 0)};
}

Interval bound(const whg1::Abs& /*op*/, NodePass& pass) { return abs(pass.x()); }

Interval bound(const whg1::Leaky& op, NodePass& pass) {
  const auto& [lo, hi] = pass.x();
  const ChannelPass at = pass.whole_scope();
  const Interval p =
      at.record(Key::leaky_p, lo < 0 ? at.scaled(op.slope, {lo, min(hi, -1)}) : Interval{});
  Hull result;
  if (lo < 0) result.add(shifted_down(p, op.shift));
  if (hi >= 0) result.add({max(lo, 0), hi});
  return result.interval();
}

Interval bound(const whg1::Lut16& op, NodePass& pass) {
  const Interval domain{-32767, 32767};
  const Interval& x = pass.x();
  if (!domain.holds(x)) {
    throw Refusal(Code::model_mismatch, "",
                  "the input's bound " + to_text(x) + " leaves the table's " + to_text(domain));
  }
  const auto first = static_cast<std::size_t>(x.lo.small() + whg1::Lut16::zero_entry);
  const auto count = static_cast<std::size_t>(x.hi.small() - x.lo.small() + 1);
  return Interval::of(extremes(op.table.slice(first, count)));
}

Interval bound(const whg1::Fill& op, NodePass& pass) {
  return Interval::of(pass.graph().range_of(op.value));
}

}  // namespace wai::bounds
