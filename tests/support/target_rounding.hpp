// A target's roundings, written from the specification with plain division and real floats.
#pragma once

#include <cmath>

#include "whg1/types.hpp"

namespace wai::test {

inline Int128 round_by_name(Int128 product, std::int64_t shift, std::string_view rounding) {
  if (rounding == "double") {
    return shift <= 31
               ? round_by_name(product, shift, "half_up")
               : round_by_name(round_by_name(product, 31, "half_up"), shift - 31, "half_away");
  }
  const Int128 unit = Int128{1} << shift;
  const Int128 rest = (product % unit + unit) % unit;
  const Int128 down = (product - rest) / unit;
  if (rest == 0 || rounding == "floor") return down;
  if (rounding == "to_zero") return product < 0 ? down + 1 : down;
  if (2 * rest != unit) return 2 * rest < unit ? down : down + 1;
  const bool stays = rounding == "half_down" || (rounding == "half_even" && down % 2 == 0) ||
                     (rounding == "half_away" && product < 0);
  return stays ? down : down + 1;
}

// One value, or for `nearest` one for each way of a tie.
inline std::vector<Int128> quotients_by_name(Int128 t, Int128 multiplier, std::int64_t shift,
                                             std::string_view rounding) {
  if (rounding == "float32") {
    const float scale = std::ldexp(static_cast<float>(multiplier), -static_cast<int>(shift));
    const volatile float product = static_cast<float>(t) * scale;
    return {static_cast<Int128>(std::nearbyint(product))};
  }
  if (rounding != "nearest") return {round_by_name(t * multiplier, shift, rounding)};
  return {round_by_name(t * multiplier, shift, "half_down"),
          round_by_name(t * multiplier, shift, "half_up")};
}

}  // namespace wai::test
