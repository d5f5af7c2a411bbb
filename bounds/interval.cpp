#include "bounds/interval.hpp"

#include "whg1/refusal.hpp"

namespace wai::bounds {

Interval Interval::of_width(Bits bits) {
  const Number top = Number::power_of_two(bits.value - 1);
  bool saturated = false;
  return {-top, Arithmetic(saturated).subtract(top, 1)};
}

std::optional<Interval> intersection(const Interval& a, const Interval& b) {
  Interval common{max(a.lo, b.lo), min(a.hi, b.hi)};
  if (common.lo > common.hi) return std::nullopt;
  return common;
}

Interval clamped(const Interval& x, const Interval& range) {
  return {min(max(x.lo, range.lo), range.hi), min(max(x.hi, range.lo), range.hi)};
}

Interval abs(const Interval& x) { return {max(0, max(x.lo, -x.hi)), x.magnitude()}; }

Interval shifted_down(const Interval& x, std::uint32_t shift) {
  return {Arithmetic::shift_down(x.lo, shift), Arithmetic::shift_down(x.hi, shift)};
}

Range range_of(const Interval& x) {
  const Interval within = clamped(x, Interval::of(any_int64));
  return {static_cast<std::int64_t>(within.lo.small()),
          static_cast<std::int64_t>(within.hi.small())};
}

std::string to_text(const Interval& x) {
  return "[" + x.lo.decimal() + ", " + x.hi.decimal() + "]";
}

const Interval& Hull::interval() const {
  if (empty_) throw Bug("the hull of nothing");
  return interval_;
}

}  // namespace wai::bounds
