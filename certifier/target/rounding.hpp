// A target's roundings, on single values.
#pragma once

#include "certifier/target/limit.hpp"

namespace wai::audit {

using whg1::Rounding;

using whg1::first_of_two_shifts;
constexpr std::uint32_t float32_digits = 24;

// Of float32 this is only the last step, and `nearest` takes a tie up.
Number rounded(const Number& product, std::uint32_t shift, Rounding rounding, const Math& math,
               std::uint32_t first_shift = first_of_two_shifts);

// How many of the value's low bits a float32 has no room for.
std::uint32_t bits_lost_in_float32(const Number& value);
Number nearest_float32(const Number& value, const Math& math);

// It scales by multiplier / 2^shift.
struct Scale {
  Number multiplier;
  std::uint32_t shift = 0;

  bool operator==(const Scale&) const = default;
};

// With as few bits dropped from its multiplier and its shift as make that fit. Nothing if it fits
// as it is, or never does.
std::optional<Scale> shortened(const Scale& own, const Limit& multipliers, Rounding rounding);

// One channel's requantisation as the model has it and as a target would do it.
struct TwoRoundings {
  Scale scale;  // the model's, or one that equals it
  Rounding model = Rounding::floor;
  Rounding target = Rounding::floor;
  Number lowered = 0;  // taken off the target's pre bias: 0, or 2^(shift - 1) / multiplier
  std::int64_t post_bias = 0;
  std::optional<Interval> saturate{};  // the policy, which hides differences beyond its ends
  std::optional<Scale> shortened{};    // what the target makes of `scale`, if that loses bits

  std::uint32_t second_shift =
      0;  // of a model that rounds twice, which an equal scale leaves as it is

  // A multiplier of 0 equals one at any shift.
  std::uint32_t model_first_shift() const {
    return scale.shift - std::min(second_shift, scale.shift);
  }
  const Scale& target_scale() const { return shortened ? *shortened : scale; }
  // The model's rounding once the bias is lowered.
  Rounding wanted() const { return lowered == 0 ? model : Rounding::half_up; }

  // Whether the two have one rounding, at the same places.
  bool rounds_alike() const {
    return target == wanted() && (target != Rounding::twice ||
                                  target_scale().shift == first_of_two_shifts + second_shift);
  }

  Number model_quotient(const Number& t, const Math& math) const;
  // One value, or two at a tie that the target may take either way.
  Interval target_quotients(const Number& t, const Math& math) const;
  Number after_policy(const Number& quotient, const Math& math) const;
  Number model_result(const Number& t, const Math& math) const;
  Interval target_results(const Number& t, const Math& math) const;
  // Whether the model's result is the same for all of these.
  bool is_constant(const Interval& t) const;
};

}  // namespace wai::audit
