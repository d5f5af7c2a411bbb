#include "whg1/eval/exact.hpp"

#include <cmath>

namespace wai::whg1 {

void throw_overflow(const char* what) { throw Overflow(what); }

Exact quotient(Exact dividend, Exact divisor) {
  if (dividend < 0 || divisor <= 0) throw Bug("a division outside the specification's");
  return dividend.value() / divisor.value();
}

// Floating point only proposes the root; the two loops settle it.
Exact floor_root(Exact value) {
  if (value < 0) throw Bug("the root of a negative number");
  const auto square = static_cast<UInt128>(value.value());
  auto root = static_cast<UInt128>(std::sqrt(static_cast<long double>(square)));
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return static_cast<Int128>(root);
}

Exact rounding_constant(std::uint32_t shift, Rounding rounding) {
  if (shift == 0 || rounding == Rounding::floor) return 0;
  return static_cast<Int128>(UInt128{1} << (shift - 1));
}

Exact rounded(Exact value, std::uint32_t shift, Rounding rounding) {
  if (rounding == Rounding::twice) {
    const Exact once = rounded(value, first_of_two_shifts, Rounding::half_up);
    const Exact magnitude =
        rounded(once < 0 ? -once : once, shift - first_of_two_shifts, Rounding::half_up);
    return once < 0 ? -magnitude : magnitude;
  }
  const Exact half = rounding_constant(shift, rounding);
  if (half == 0 || rounding == Rounding::half_up) return (value + half) >> shift;

  const Exact down = value >> shift;
  const auto bits = static_cast<UInt128>(value.value());
  const Exact remainder = static_cast<Int128>(bits % (UInt128{1} << shift));
  const bool odd = down.value() % 2 != 0;
  return remainder > half || (remainder == half && odd) ? down + 1 : down;
}

}  // namespace wai::whg1
