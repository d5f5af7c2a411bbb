// The number of the bounds pass (§8.1), and the only arithmetic on it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "whg1/operators.hpp"

namespace wai::bounds {

// An integer in [-2^255, 2^255]. One that fits 128 bits is held inline; number.cpp does the rest in
// Boost. It has no +, - or *, so that nothing can forget to saturate: see Arithmetic.
class Number {
 public:
  static constexpr std::uint32_t limit_exponent = 255;

  Number(Int128 value = 0) : small_(value) {}  // NOLINT(google-explicit-constructor)

  static Number power_of_two(std::uint32_t exponent);
  // Canonical decimal text within the range, or nothing.
  static std::optional<Number> parse(std::string_view text);

  bool is_small() const { return !wide_; }
  // Throws a Bug unless is_small().
  Int128 small() const;
  std::string decimal() const;
  // The least width in two's complement that holds the value.
  Bits bits() const;

  Number operator-() const;

  friend std::strong_ordering operator<=>(const Number& a, const Number& b) {
    return a.wide_ || b.wide_ ? compare_wide(a, b) : a.small_ <=> b.small_;
  }
  friend bool operator==(const Number& a, const Number& b) { return std::is_eq(a <=> b); }

 private:
  friend class Arithmetic;
  friend Number isqrt(const Number& value);
  struct Wide;

  static std::strong_ordering compare_wide(const Number& a, const Number& b);

  Int128 small_;
  std::shared_ptr<const Wide> wide_;  // set only when the value does not fit small_
};

inline Number min(const Number& a, const Number& b) { return b < a ? b : a; }
inline Number max(const Number& a, const Number& b) { return a < b ? b : a; }
inline Number abs(const Number& a) { return a < 0 ? -a : a; }
// The floor of the root of a value that is not negative.
Number isqrt(const Number& value);

// Saturating arithmetic. A result that saturation changes sets the flag given to the constructor.
class Arithmetic {
 public:
  explicit Arithmetic(bool& saturated) : saturated_(&saturated) {}

  Number add(const Number& a, const Number& b) const {
    Int128 sum = 0;
    if (a.wide_ || b.wide_ || __builtin_add_overflow(a.small_, b.small_, &sum))
      return add_wide(a, b);
    return sum;
  }

  Number multiply(const Number& a, const Number& b) const {
    Int128 product = 0;
    if (a.wide_ || b.wide_ || __builtin_mul_overflow(a.small_, b.small_, &product)) {
      return multiply_wide(a, b);
    }
    return product;
  }

  Number subtract(const Number& a, const Number& b) const { return add(a, -b); }
  // Both round toward minus infinity. A divisor is positive.
  static Number shift_down(const Number& value, std::uint32_t shift);
  static Number divide(const Number& value, const Number& divisor);
  // The specification's R(value, shift, rounding), or `twice` with a shift past its first.
  Number round(const Number& value, std::uint32_t shift, whg1::Rounding rounding) const;

 private:
  Number add_wide(const Number& a, const Number& b) const;
  Number multiply_wide(const Number& a, const Number& b) const;

  bool* saturated_;
};

}  // namespace wai::bounds
