// Each side rounds t times the target's multiplier, plus an error of its own. Where both errors are
// constants, the first difference is solved for. Elsewhere each side's result lies between those
// that its least and its greatest error would give, so a stretch of values is clear if each side's
// least agrees with the other's greatest.
#include "certifier/target/difference.hpp"

#include <set>

namespace wai::audit {
namespace {

using bounds::Progression;

constexpr std::size_t most_stretches = 1024;

Number divide_up(const Number& value, const Number& divisor) {
  return -Math::divide(-value, divisor);
}

Number value_at(const Progression& values, const Number& index, const Math& math) {
  return math.add(values.first, math.multiply(values.step, index));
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
struct Zone {
  enum class Hidden : std::uint8_t { no, below, above } hidden = Hidden::no;
  bool is_model_negative = false;
  bool is_target_negative = false;

  bool operator==(const Zone&) const = default;
};

// All at the model's shift.
template <class Error>
struct Products {
  Number multiplier;
  Error model_error;
  Error target_error;
};

class ConstantErrorSolver {
 public:
  ConstantErrorSolver(const TwoRoundings& two, Products<Number> products, const Progression& values,
                      Difference kind, const Math& math)
      : two_(two),
        products_(std::move(products)),
        values_(values),
        math_(math),
        skips_ties_(kind == Difference::certain && two.target == Rounding::nearest),
        shift_(two.scale.shift),
        first_shift_(first_of_two_shifts + shift_ - two.target_scale().shift),
        period_(Number::power_of_two(shift_ + 1)) {}

  // The index of the first difference, or the count if there is none.
  Number first_index() const {
    for (Number start = 0; start < values_.count && !math_.saturated();) {
      const Zone zone = zone_at(start);
      const Number end = end_of_zone(start, zone);
      if (zone.hidden == Zone::Hidden::no) {
        if (const auto index = first_from(start, zone); index && *index < end) return *index;
      }
      start = end;
    }
    return values_.count;
  }

 private:
  Number product_at(const Number& index) const {
    return math_.multiply(value_at(values_, index, math_), products_.multiplier);
  }
  Number model_quotient(const Number& product) const {
    return rounded(math_.add(product, products_.model_error), shift_, two_.model, math_,
                   two_.model_first_shift());
  }
  Number target_quotient(const Number& product) const {
    return rounded(math_.add(product, products_.target_error), shift_, two_.target, math_,
                   first_shift_);
  }

  // Two quotients look the same after the policy if both lie at or beyond one of its ends.
  Zone zone_at(const Number& index) const {
    const Number product = product_at(index);
    if (two_.saturate) {
      const Interval results = math_.offset(
          Interval::between(model_quotient(product), target_quotient(product)), two_.post_bias);
      if (results.hi <= two_.saturate->lo) return {Zone::Hidden::below};
      if (results.lo >= two_.saturate->hi) return {Zone::Hidden::above};
    }
    return {Zone::Hidden::no, two_.model == Rounding::twice && product < -products_.model_error,
            product < -products_.target_error};
  }

  Number end_of_zone(Number inside, Zone zone) const {
    Number outside = values_.count;
    if (zone_at(math_.subtract(outside, 1)) == zone) return outside;
    while (math_.subtract(outside, inside) > 1 && !math_.saturated()) {
      const Number middle = math_.add(inside, Math::shift_down(math_.subtract(outside, inside), 1));
      (zone_at(middle) == zone ? inside : outside) = middle;
    }
    return outside;
  }

  // A rounding steps only at a multiple of 2^(shift - 1) or just after one. `twice` steps half of
  // its first shift's unit from one.
  std::set<Number> steps_in_period() const {
    const Number half = Number::power_of_two(std::max(shift_, 1U) - 1);
    std::set<Number> steps{0, period_};
    const auto add_steps = [&](Rounding rounding, std::uint32_t first_shift, const Number& error) {
      const Number first_half = rounding == Rounding::twice && first_shift > 0
                                    ? Number::power_of_two(first_shift - 1)
                                    : 0;
      for (int quarter = 0; quarter < 4; ++quarter) {
        for (const Number& nudge : {Number(0), Number(1), first_half, -first_half})
          steps.insert(math_.remainder(
              math_.add(math_.multiply(half, quarter), math_.subtract(nudge, error)), period_));
      }
    };
    add_steps(two_.model, two_.model_first_shift(), products_.model_error);
    add_steps(two_.target, first_shift_, products_.target_error);
    return steps;
  }

  bool differ_from(const Number& step, Zone zone) const {
    // Each side is taken far into its own sign, and a period adds 2 to a quotient.
    const auto periods_for = [&](bool is_negative, const Number& error) {
      return math_.subtract(is_negative ? -2 : 2, Math::divide(error, period_));
    };
    const Number periods = periods_for(zone.is_target_negative, products_.target_error);
    const Number ahead =
        math_.subtract(periods_for(zone.is_model_negative, products_.model_error), periods);
    const Number product = math_.add(step, math_.multiply(period_, periods));
    const Number model =
        math_.subtract(model_quotient(math_.add(product, math_.multiply(period_, ahead))),
                       math_.multiply(2, ahead));
    return model != target_quotient(product) &&
           !(skips_ties_ && shift_ > 0 && model == target_quotient(math_.subtract(product, 1)));
  }

  // As if the zone had no end.
  std::optional<Number> first_from(const Number& start, Zone zone) const {
    const Number origin = math_.remainder(product_at(start), period_);
    const Number step =
        math_.remainder(math_.multiply(values_.step, products_.multiplier), period_);
    const std::set<Number> steps = steps_in_period();
    std::optional<Number> least;
    for (auto at = steps.begin(); *at != period_; ++at) {
      const Interval window{*at, math_.subtract(*std::next(at), 1)};
      if (!differ_from(window.hi, zone)) continue;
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
  Products<Number> products_;
  const Progression& values_;
  const Math& math_;
  bool skips_ties_;
  std::uint32_t shift_;
  std::uint32_t first_shift_;
  Number period_;
};

// The most that rounding moves a value of up to this magnitude.
Number float32_error(const Number& magnitude) {
  const std::uint32_t lost = bits_lost_in_float32(magnitude);
  return lost == 0 ? 0 : Number::power_of_two(lost - 1);
}

// The most that rounding t, and then its product with a float32, moves that product.
Number float32_error(const Number& t_magnitude, const Number& multiplier, const Math& math) {
  Number odd = abs(multiplier);
  while (odd != 0 && math.remainder(odd, 2) == 0) odd = Math::shift_down(odd, 1);
  const Number t = math.add(t_magnitude, float32_error(t_magnitude));
  const bool is_exact = odd == 1 || bits_lost_in_float32(math.multiply(t, odd)) == 0;
  return math.add(math.multiply(float32_error(t_magnitude), abs(multiplier)),
                  is_exact ? 0 : float32_error(math.multiply(t, multiplier)));
}

Products<Interval> products_over(const TwoRoundings& two, const Interval& t, Difference kind,
                                 const Math& math) {
  Number multiplier =
      math.multiply(two.target_scale().multiplier,
                    Number::power_of_two(two.scale.shift - two.target_scale().shift));
  Interval noise;
  if (two.target == Rounding::float32) {
    multiplier = nearest_float32(multiplier, math);
    noise.hi = float32_error(math.offset(t, -two.lowered).magnitude(), multiplier, math);
    noise.lo = -noise.hi;
  } else if (two.target == Rounding::nearest && kind == Difference::possible &&
             two.scale.shift > 0) {
    noise.lo = -1;  // takes a tie down
  }
  return {multiplier, math.scaled(math.subtract(two.scale.multiplier, multiplier), t),
          math.offset(noise, -math.multiply(two.lowered, multiplier))};
}

}  // namespace

bool differ_at(const TwoRoundings& two, const Number& t, Difference kind, const Math& math) {
  const Number model = two.model_result(t, math);
  const Interval target = two.target_results(t, math);
  return kind == Difference::certain ? !target.holds(model) : target != Interval::point(model);
}

std::optional<Number> first_difference(const TwoRoundings& two, const Progression& values,
                                       Difference kind, const Math& math) {
  if (two.saturate && two.saturate->lo == two.saturate->hi) return std::nullopt;
  std::vector<Progression> waiting{values};  // the earliest is last
  for (std::size_t tried = 0; !waiting.empty() && !math.saturated();) {
    const Progression stretch = std::move(waiting.back());
    waiting.pop_back();
    if (stretch.count <= 0) continue;
    const Number last = value_at(stretch, math.subtract(stretch.count, 1), math);
    const Products<Interval> products =
        products_over(two, Interval::between(stretch.first, last), kind, math);
    const auto first_with = [&](const Number& model_error, const Number& target_error) {
      return ConstantErrorSolver(two, {products.multiplier, model_error, target_error}, stretch,
                                 kind, math)
          .first_index();
    };
    const Interval& model = products.model_error;
    const Interval& target = products.target_error;
    Number index = first_with(model.lo, target.hi);
    if (model.lo != model.hi || target.lo != target.hi)
      index = min(index, first_with(model.hi, target.lo));
    if (index == stretch.count) continue;
    const Number t = value_at(stretch, index, math);
    if (differ_at(two, t, kind, math) || ++tried == most_stretches) return t;

    // A false alarm. Each half of the rest has narrower errors.
    const Number rest = math.subtract(math.subtract(stretch.count, index), 1);
    Progression near{math.add(t, stretch.step), stretch.step, Math::shift_down(rest, 1)};
    waiting.push_back(
        {value_at(near, near.count, math), stretch.step, math.subtract(rest, near.count)});
    waiting.push_back(std::move(near));
  }
  return std::nullopt;
}

}  // namespace wai::audit
