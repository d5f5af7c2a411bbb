#include "certifier/target/rounding.hpp"

namespace wai::audit {

Number rounded(const Number& product, std::uint32_t shift, Rounding rounding, const Math& math,
               std::uint32_t first_shift) {
  const auto by_magnitude = [&](Rounding own) {
    return product < 0 ? -math.round(-product, shift, own) : math.round(product, shift, own);
  };
  switch (rounding) {
    case Rounding::floor:
    case Rounding::half_up:
    case Rounding::half_even:
      return math.round(product, shift, rounding);
    case Rounding::half_away:
      return by_magnitude(Rounding::half_up);
    case Rounding::to_zero:
      return by_magnitude(Rounding::floor);
    case Rounding::float32:
      return math.round(product, shift, Rounding::half_even);
    case Rounding::nearest:
      return math.round(product, shift, Rounding::half_up);
    case Rounding::twice:
      break;
  }
  const std::uint32_t first = std::min(shift, first_shift);
  return rounded(rounded(product, first, Rounding::half_up, math), shift - first,
                 Rounding::half_away, math);
}

std::uint32_t bits_lost_in_float32(const Number& value) {
  return std::max(abs(value).bits().value - 1, float32_digits) - float32_digits;
}

// A power of two changes only a float's exponent, so the shift can wait until the last step.
Number nearest_float32(const Number& value, const Math& math) {
  const std::uint32_t lost = bits_lost_in_float32(value);
  return math.multiply(math.round(value, lost, Rounding::half_even), Number::power_of_two(lost));
}

std::optional<Scale> shortened(const Scale& own, const Limit& multipliers, Rounding rounding) {
  const auto fits = [&](const Number& multiplier) {
    return multipliers.admits(Interval::point(multiplier));
  };
  for (std::uint32_t dropped = 1; dropped <= own.shift && !fits(own.multiplier); ++dropped) {
    const Number cut = Math::shift_down(own.multiplier, dropped);
    if (!fits(cut)) continue;
    const Number near = Math().round(own.multiplier, dropped, rounding);
    return Scale{fits(near) ? near : cut, own.shift - dropped};
  }
  return std::nullopt;
}

Number TwoRoundings::model_quotient(const Number& t, const Math& math) const {
  return rounded(math.multiply(t, scale.multiplier), scale.shift, model, math, model_first_shift());
}

Interval TwoRoundings::target_quotients(const Number& t, const Math& math) const {
  const auto& [multiplier, shift] = target_scale();
  const auto held = [&](const Number& value) {
    return target == Rounding::float32 ? nearest_float32(value, math) : value;
  };
  const Number product = held(math.multiply(held(math.subtract(t, lowered)), held(multiplier)));
  const Number quotient = rounded(product, shift, target, math);
  if (target != Rounding::nearest || shift == 0) return Interval::point(quotient);
  return {rounded(math.subtract(product, 1), shift, target, math), quotient};
}

Number TwoRoundings::after_policy(const Number& quotient, const Math& math) const {
  const Number result = math.add(quotient, post_bias);
  return saturate ? min(max(result, saturate->lo), saturate->hi) : result;
}

Number TwoRoundings::model_result(const Number& t, const Math& math) const {
  return after_policy(model_quotient(t, math), math);
}

Interval TwoRoundings::target_results(const Number& t, const Math& math) const {
  const Interval quotients = target_quotients(t, math);
  return {after_policy(quotients.lo, math), after_policy(quotients.hi, math)};
}

bool TwoRoundings::is_constant(const Interval& t) const {
  const Math math;
  return model_result(t.lo, math) == model_result(t.hi, math) && !math.saturated();
}

}  // namespace wai::audit
