// A range in a target: "sN", "uN", [lo, hi], or "zN", any window of 2^N values that holds 0.
#pragma once

#include "bounds/interval.hpp"

namespace wai::audit {

using bounds::Interval;
using bounds::Number;

class Limit {
 public:
  static constexpr std::uint32_t most_bits = 256;

  explicit Limit(const Interval& range) : range_(range), text_(to_text(range)) {}
  // Nothing unless the text is "sN", "uN" or "zN" with N from 1 to most_bits.
  static std::optional<Limit> parse(std::string_view text);
  static Limit of_width(Bits bits);

  const std::string& text() const { return text_; }
  // The range, or where the window lies for now.
  const Interval& range() const { return range_; }
  Bits bits() const { return window_ ? *window_ : range_.bits(); }
  // The width of the narrowest range of this sort that holds x: a window, unsigned or signed.
  Bits bits_for(const Interval& x) const;
  bool is_window() const { return window_.has_value(); }
  bool is_width() const { return !text_.starts_with('['); }

  // With so many bits less. If none are left, it admits only 0.
  Limit narrowed(Bits less) const;

  // Whether the range, or some window, holds x. What is not admitted refutes the limit.
  bool admits(const Interval& x) const;
  // Of the ends of x that are not admitted even alone, the one that is further from 0.
  std::optional<Number> worst_end_outside(const Interval& x) const;
  // One zero point serves a whole node, so a proof fixes the window first: around x, if it admits
  // x.
  Limit placed_over(const Interval& x) const;
  // The constant of least magnitude that makes x admitted when it is added.
  std::optional<Number> offset_for(const Interval& x) const;

 private:
  Interval range_;
  std::optional<Bits> window_;
  std::string text_;
};

// Arithmetic on proved or real values. Where it saturates, a result is outside every limit of fewer
// than 256 bits, and a caller that could be misled asks saturated().
class Math : public bounds::IntervalArithmetic {
 public:
  Math() : IntervalArithmetic(saturated_) {}
  Math(const Math&) = delete;
  Math& operator=(const Math&) = delete;

  bool saturated() const { return saturated_; }
  // From 0 up to the divisor, which is positive.
  Number remainder(const Number& value, const Number& divisor) const {
    return subtract(value, multiply(divide(value, divisor), divisor));
  }

 private:
  mutable bool saturated_ = false;
};

}  // namespace wai::audit
