// Intervals and the building blocks on them (§8.2).
#pragma once

#include "bounds/number.hpp"

namespace wai::bounds {

struct Interval {
  Number lo;
  Number hi;

  static Interval of(Range range) { return {range.lo, range.hi}; }
  static Interval point(const Number& value) { return {value, value}; }
  static Interval between(const Number& a, const Number& b) { return {min(a, b), max(a, b)}; }
  // Every value of a two's-complement integer of that width.
  static Interval of_width(Bits bits);

  Bits bits() const { return std::max(lo.bits(), hi.bits()); }
  Number magnitude() const { return max(abs(lo), abs(hi)); }
  bool holds(const Number& value) const { return lo <= value && value <= hi; }
  bool holds(const Interval& other) const { return lo <= other.lo && other.hi <= hi; }
  bool operator==(const Interval&) const = default;
};

inline Interval hull(const Interval& a, const Interval& b) {
  return {min(a.lo, b.lo), max(a.hi, b.hi)};
}

inline Interval with_zero(const Interval& x) { return {min(x.lo, 0), max(x.hi, 0)}; }
std::optional<Interval> intersection(const Interval& a, const Interval& b);
// Each end of x, clamped to the range.
Interval clamped(const Interval& x, const Interval& range);
Interval abs(const Interval& x);
Interval shifted_down(const Interval& x, std::uint32_t shift);
// Each end, clamped to 64 bits.
Range range_of(const Interval& x);
// "[lo, hi]"
std::string to_text(const Interval& x);

// The smallest interval that holds all that were added.
class Hull {
 public:
  void add(const Interval& x) {
    if (empty_ || x.lo < interval_.lo) interval_.lo = x.lo;
    if (empty_ || x.hi > interval_.hi) interval_.hi = x.hi;
    empty_ = false;
  }
  bool empty() const { return empty_; }
  // Throws a Bug if nothing was added.
  const Interval& interval() const;

 private:
  Interval interval_;
  bool empty_ = true;
};

class IntervalArithmetic : public Arithmetic {
 public:
  using Arithmetic::Arithmetic;

  Interval sum(const Interval& x, const Interval& y) const {
    return {add(x.lo, y.lo), add(x.hi, y.hi)};
  }
  Interval offset(const Interval& x, const Number& b) const { return {add(x.lo, b), add(x.hi, b)}; }
  Interval scaled(const Number& w, const Interval& x) const {
    return Interval::between(multiply(w, x.lo), multiply(w, x.hi));
  }
  Interval product(const Interval& x, const Interval& y) const {
    return hull(scaled(x.lo, y), scaled(x.hi, y));
  }
};

}  // namespace wai::bounds
