// The evaluator's arithmetic: 128-bit integers that throw where they would wrap.
#pragma once

#include "whg1/operators.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {

// A value left the width that acc64 promises. In a graph that meets acc64 this is a fault of the
// bounds pass or of the evaluator.
class Overflow : public Bug {
 public:
  using Bug::Bug;
};

[[noreturn]] void throw_overflow(const char* what);

class Exact {
 public:
  Exact(Int128 value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)

  Int128 value() const { return value_; }
  // As an element of a tensor.
  std::int64_t element() const {
    const auto narrow = static_cast<std::int64_t>(value_);
    if (narrow != value_) throw_overflow("an element leaves 64 bits");
    return narrow;
  }

  friend Exact operator+(Exact a, Exact b) {
    Int128 sum = 0;
    if (__builtin_add_overflow(a.value_, b.value_, &sum)) throw_overflow("a sum leaves 128 bits");
    return sum;
  }

  friend Exact operator-(Exact a, Exact b) {
    Int128 difference = 0;
    if (__builtin_sub_overflow(a.value_, b.value_, &difference)) {
      throw_overflow("a difference leaves 128 bits");
    }
    return difference;
  }

  friend Exact operator*(Exact a, Exact b) {
    Int128 product = 0;
    if (__builtin_mul_overflow(a.value_, b.value_, &product)) {
      throw_overflow("a product leaves 128 bits");
    }
    return product;
  }

  friend Exact operator-(Exact a) { return Exact(0) - a; }
  // Rounds toward minus infinity. The shift is at most 127.
  friend Exact operator>>(Exact a, std::uint32_t shift) { return a.value_ >> shift; }
  friend auto operator<=>(const Exact&, const Exact&) = default;

 private:
  Int128 value_;
};

// The specification's div. The dividend is not negative, and the divisor is positive.
Exact quotient(Exact dividend, Exact divisor);
// The floor of the root of a value that is not negative.
Exact floor_root(Exact value);
// What R adds before it shifts: 2^(shift - 1), or 0.
Exact rounding_constant(std::uint32_t shift, Rounding rounding);
// The specification's R(value, shift, rounding), or `twice` with a shift past its first.
Exact rounded(Exact value, std::uint32_t shift, Rounding rounding);

}  // namespace wai::whg1
