// A target's roundings, and exactly where one differs from the model's.
#pragma once

#include "bounds/search/measure.hpp"
#include "certifier/target/limit.hpp"

namespace wai::audit {

using whg1::Rounding;

// Up to this shift, `twice` is plain half_up.
constexpr std::uint32_t first_of_two_shifts = 31;

Number rounded(const Number& product, std::uint32_t shift, Rounding rounding, const Math& math);

// One channel's requantisation as the model has it and as a target would do it, at one multiplier
// and shift. The two quotients never differ by more than 1.
struct TwoRoundings {
  Number multiplier;
  std::uint32_t shift = 0;
  Rounding model = Rounding::floor;
  Rounding target = Rounding::floor;
  Number lowered = 0;  // taken off the target's pre bias: 0, or 2^(shift - 1) / multiplier
  std::int64_t post_bias = 0;
  std::optional<Interval> saturate{};  // the policy, which hides differences beyond its ends

  Number model_quotient(const Number& t, const Math& math) const;
  Number target_quotient(const Number& t, const Math& math) const;
  Number after_policy(const Number& quotient, const Math& math) const;
  bool differ_at(const Number& t, const Math& math) const;
  // The first of these values at which they differ. It takes time in proportion to the widths, not
  // to the count. The answer means nothing if `math` saturates.
  std::optional<Number> first_difference(const bounds::Progression& values, const Math& math) const;
};

}  // namespace wai::audit
