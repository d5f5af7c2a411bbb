#include "certifier/target/rounding.hpp"

#include <set>

namespace wai::audit {
namespace {

Number divide_up(const Number& value, const Number& divisor) {
  return -Math::divide(-value, divisor);
}

// The least k >= 0 with (step * k) mod modulus in `window`, which does not hold 0. If no multiple
// lands there on the first lap, the number of laps solves the same problem with smaller numbers, as
// in Euclid's algorithm.
std::optional<Number> first_landing(const Number& step, const Number& modulus,
                                    const Interval& window, const Math& math) {
  if (step == 0 || math.saturated()) return std::nullopt;
  if (Number k = divide_up(window.lo, step); math.multiply(step, k) <= window.hi) return k;
  const std::optional<Number> laps =
      first_landing(math.remainder(modulus, step), step,
                    {math.remainder(-window.hi, step), math.remainder(-window.lo, step)}, math);
  if (!laps) return std::nullopt;
  return divide_up(math.add(window.lo, math.multiply(modulus, *laps)), step);
}

// Each is one stretch of products, and within one both roundings repeat every 2^(shift + 1).
enum class Zone : std::uint8_t { hidden_below, negative, not_negative, hidden_above };

class DifferenceFinder {
 public:
  DifferenceFinder(const TwoRoundings& two, const bounds::Progression& values, const Math& math)
      : two_(two),
        values_(values),
        math_(math),
        period_(Number::power_of_two(two.shift + 1)),
        lowered_(math.multiply(two.lowered, two.multiplier)) {}

  std::optional<Number> first() const {
    for (Number start = 0; start < values_.count && !math_.saturated();) {
      const Zone zone = zone_at(start);
      const Number end = end_of_zone(start, zone);
      if (zone == Zone::negative || zone == Zone::not_negative) {
        if (const auto index = first_from(start, zone); index && *index < end)
          return value_at(*index);
      }
      start = end;
    }
    return std::nullopt;
  }

 private:
  Number value_at(const Number& index) const {
    return math_.add(values_.first, math_.multiply(values_.step, index));
  }

  // Quotients that differ by 1 look the same after the policy if either lies beyond its range.
  Zone zone_at(const Number& index) const {
    const Number t = value_at(index);
    if (two_.saturate) {
      const Interval results = math_.offset(
          Interval::between(two_.model_quotient(t, math_), two_.target_quotient(t, math_)),
          two_.post_bias);
      if (results.lo < two_.saturate->lo) return Zone::hidden_below;
      if (results.hi > two_.saturate->hi) return Zone::hidden_above;
    }
    return math_.multiply(t, two_.multiplier) < lowered_ ? Zone::negative : Zone::not_negative;
  }

  Number end_of_zone(Number inside, Zone zone) const {
    Number outside = values_.count;
    while (math_.subtract(outside, inside) > 1 && !math_.saturated()) {
      const Number middle = math_.add(inside, Math::shift_down(math_.subtract(outside, inside), 1));
      (zone_at(middle) == zone ? inside : outside) = middle;
    }
    return outside;
  }

  // Every rounding steps only at a multiple of 2^(shift - 1), just after one, or 2^30 from one.
  std::set<Number> steps_in_period() const {
    const Number half = Number::power_of_two(two_.shift - 1);
    const Number first_half = Number::power_of_two(first_of_two_shifts - 1);
    std::set<Number> steps{period_};
    for (int quarter = 0; quarter < 4; ++quarter) {
      for (const Number& nudge : {Number(0), Number(1), first_half, -first_half}) {
        steps.insert(math_.remainder(math_.add(math_.multiply(half, quarter), nudge), period_));
      }
    }
    return steps;
  }

  // As if the zone had no end.
  std::optional<Number> first_from(const Number& start, Zone zone) const {
    const Number origin =
        math_.remainder(math_.multiply(value_at(start), two_.multiplier), period_);
    const Number step = math_.remainder(math_.multiply(values_.step, two_.multiplier), period_);
    const Number into_zone = math_.multiply(period_, zone == Zone::negative ? -2 : 2);
    const std::set<Number> steps = steps_in_period();
    std::optional<Number> least;
    for (auto at = steps.begin(); *at != period_; ++at) {
      const Number sample = math_.add(*at, into_zone);
      if (rounded(sample, two_.shift, two_.model, math_) ==
          rounded(math_.subtract(sample, lowered_), two_.shift, two_.target, math_))
        continue;
      const Interval window{*at, math_.subtract(*std::next(at), 1)};
      if (window.holds(origin)) return start;
      const auto from_origin = [&](const Number& end) {
        return math_.remainder(math_.subtract(end, origin), period_);
      };
      const auto k =
          first_landing(step, period_, {from_origin(window.lo), from_origin(window.hi)}, math_);
      if (k && (!least || *k < *least)) least = k;
    }
    return least ? std::optional(math_.add(start, *least)) : std::nullopt;
  }

  const TwoRoundings& two_;
  const bounds::Progression& values_;
  const Math& math_;
  Number period_;
  Number lowered_;  // off the product
};

}  // namespace

Number rounded(const Number& product, std::uint32_t shift, Rounding rounding, const Math& math) {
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
    case Rounding::twice:
      break;
  }
  const std::uint32_t first = std::min(shift, first_of_two_shifts);
  return rounded(rounded(product, first, Rounding::half_up, math), shift - first,
                 Rounding::half_away, math);
}

Number TwoRoundings::model_quotient(const Number& t, const Math& math) const {
  return rounded(math.multiply(t, multiplier), shift, model, math);
}

Number TwoRoundings::target_quotient(const Number& t, const Math& math) const {
  return rounded(math.multiply(math.subtract(t, lowered), multiplier), shift, target, math);
}

Number TwoRoundings::after_policy(const Number& quotient, const Math& math) const {
  const Number result = math.add(quotient, post_bias);
  return saturate ? min(max(result, saturate->lo), saturate->hi) : result;
}

bool TwoRoundings::differ_at(const Number& t, const Math& math) const {
  return after_policy(model_quotient(t, math), math) !=
         after_policy(target_quotient(t, math), math);
}

std::optional<Number> TwoRoundings::first_difference(const bounds::Progression& values,
                                                     const Math& math) const {
  if (shift == 0) return std::nullopt;
  return DifferenceFinder(*this, values, math).first();
}

}  // namespace wai::audit
