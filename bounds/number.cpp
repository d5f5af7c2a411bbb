#include "bounds/number.hpp"

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/format.h>

#include <limits>

#include "whg1/refusal.hpp"

namespace wai::bounds {

// 512 bits hold the product of any two Numbers.
struct Number::Wide {
  using Value = boost::multiprecision::checked_int512_t;
  Value value;

  static Value limit() { return Value(1) << limit_exponent; }

  static Value of(const Number& number) {
    if (number.wide_) return number.wide_->value;
    const auto pattern = static_cast<UInt128>(number.small_);
    return number.small_ < 0 ? Value(-Value(~pattern) - 1) : Value(pattern);
  }

  static Number exactly(const Value& value) {
    const bool negative = value < 0;
    const Value complement = negative ? Value(-value - 1) : value;
    if (complement <= Value(static_cast<UInt128>(std::numeric_limits<Int128>::max()))) {
      const auto low = static_cast<Int128>(complement.convert_to<UInt128>());
      return negative ? ~low : low;
    }
    Number number;
    number.wide_ = std::make_shared<const Wide>(Wide{value});
    return number;
  }

  static Number saturating(const Value& value, bool& saturated) {
    if (boost::multiprecision::abs(value) <= limit()) return exactly(value);
    saturated = true;
    return exactly(value < 0 ? Value(-limit()) : limit());
  }
};

namespace {

std::uint32_t bit_length(UInt128 value) {
  const auto high = static_cast<std::uint64_t>(value >> 64U);
  return static_cast<std::uint32_t>(high != 0 ? 64 + std::bit_width(high)
                                              : std::bit_width(static_cast<std::uint64_t>(value)));
}

// Newton's method from above, which falls to the floor of the root and stops there.
template <class Integer>
Integer newton_root(const Integer& value, std::uint32_t bits) {
  if (value == 0) return 0;
  Integer root = Integer(1) << ((bits + 1) / 2);
  for (;;) {
    const Integer next = (root + value / root) / 2;
    if (next >= root) return root;
    root = next;
  }
}

}  // namespace

Number Number::power_of_two(std::uint32_t exponent) {
  if (exponent < 127) return Int128{1} << exponent;
  if (exponent > limit_exponent) throw Bug("a power of two past 2^255");
  return Wide::exactly(Wide::Value(1) << exponent);
}

std::optional<Number> Number::parse(std::string_view text) {
  constexpr std::size_t most_digits = 77;
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  if (digits.empty() || digits.size() > most_digits ||
      digits.find_first_not_of("0123456789") != std::string_view::npos ||
      (digits.front() == '0' && text != "0")) {
    return std::nullopt;
  }
  bool saturated = false;
  const Arithmetic math(saturated);
  Number value;
  for (const char digit : digits) value = math.add(math.multiply(value, 10), digit - '0');
  if (saturated) return std::nullopt;
  return negative ? -value : value;
}

Int128 Number::small() const {
  if (wide_) throw Bug("a number past 128 bits was narrowed");
  return small_;
}

std::string Number::decimal() const {
  if (wide_) return wide_->value.str();
  const auto narrow = static_cast<std::int64_t>(small_);
  return narrow == small_ ? std::to_string(narrow) : fmt::format("{}", small_);
}

Bits Number::bits() const {
  if (!wide_) return {bit_length(static_cast<UInt128>(small_ < 0 ? ~small_ : small_)) + 1};
  const Wide::Value& value = wide_->value;
  return {static_cast<std::uint32_t>(msb(value < 0 ? Wide::Value(-value - 1) : value)) + 2};
}

Number Number::operator-() const {
  if (!wide_ && small_ != std::numeric_limits<Int128>::min()) return -small_;
  return Wide::exactly(-Wide::of(*this));
}

std::strong_ordering Number::compare_wide(const Number& a, const Number& b) {
  return Wide::of(a).compare(Wide::of(b)) <=> 0;
}

Number isqrt(const Number& value) {
  if (value < 0) throw Bug("the root of a negative number");
  if (!value.wide_) return newton_root(value.small_, value.bits().value);
  return Number::Wide::exactly(newton_root(value.wide_->value, value.bits().value));
}

Number Arithmetic::add_wide(const Number& a, const Number& b) const {
  return Number::Wide::saturating(Number::Wide::of(a) + Number::Wide::of(b), *saturated_);
}

Number Arithmetic::multiply_wide(const Number& a, const Number& b) const {
  return Number::Wide::saturating(Number::Wide::of(a) * Number::Wide::of(b), *saturated_);
}

Number Arithmetic::shift_down(const Number& value, std::uint32_t shift) {
  if (!value.wide_) return value.small_ >> std::min(shift, 127U);
  // Boost 1.74 shifts some negative values to the wrong sign, so only magnitudes are shifted.
  using Value = Number::Wide::Value;
  const Value& wide = value.wide_->value;
  return Number::Wide::exactly(wide >= 0 ? Value(wide >> shift)
                                         : Value(-((-wide - 1) >> shift) - 1));
}

Number Arithmetic::divide(const Number& value, const Number& divisor) {
  if (divisor <= 0) throw Bug("a divisor that is not positive");
  const auto floored = []<class Integer>(const Integer& a, const Integer& b) -> Integer {
    return a % b < 0 ? Integer(a / b - 1) : Integer(a / b);
  };
  if (!value.wide_ && !divisor.wide_) return floored(value.small_, divisor.small_);
  return Number::Wide::exactly(floored(Number::Wide::of(value), Number::Wide::of(divisor)));
}

Number Arithmetic::round(const Number& value, std::uint32_t shift, whg1::Rounding rounding) const {
  if (rounding == whg1::Rounding::twice) {
    const Number once = round(value, whg1::first_of_two_shifts, whg1::Rounding::half_up);
    return round(once < 0 ? subtract(once, 1) : once, shift - whg1::first_of_two_shifts,
                 whg1::Rounding::half_up);
  }
  if (rounding > whg1::last_standard_rounding) throw Bug("the standard has no such rounding");
  if (shift == 0 || rounding == whg1::Rounding::floor) return shift_down(value, shift);
  const Number half = Number::power_of_two(shift - 1);
  if (rounding == whg1::Rounding::half_up) return shift_down(add(value, half), shift);
  const Number quotient = shift_down(value, shift);
  const Number rest = subtract(value, multiply(quotient, Number::power_of_two(shift)));
  const bool odd = multiply(shift_down(quotient, 1), 2) != quotient;
  return rest > half || (rest == half && odd) ? add(quotient, 1) : quotient;
}

}  // namespace wai::bounds
