#include "certifier/import/tflite/arithmetic.hpp"

#include <fmt/format.h>

#include <cmath>

#include "whg1/refusal.hpp"

namespace wai::tflite {

std::int64_t shift_half_up(std::int64_t value, std::int64_t shift) {
  return shift == 0 ? value
                    : static_cast<std::int64_t>((value + (Int128{1} << (shift - 1))) >> shift);
}

std::int64_t shift_half_away(std::int64_t value, std::int64_t shift) {
  return shift_half_up(value < 0 && shift > 0 ? value - 1 : value, shift);
}

std::int64_t nearest_integer(double value) {
  return std::isnan(value) ? 0 : std::llround(std::clamp(value, -0x1p31, 0x1p31));
}

Scale nearest_scale(double factor) {
  int exponent = 0;
  std::int64_t multiplier = nearest_integer(std::frexp(factor, &exponent) * 0x1p31);
  if (multiplier == std::int64_t{1} << 31U) {
    multiplier /= 2;
    ++exponent;
  }
  return {multiplier, 31 - exponent};
}

Scale scale_of(double factor) {
  const Scale scale = nearest_scale(factor);
  if (!std::isfinite(factor) || scale.shift < 1) {
    throw Refusal(fmt::format(
        "its scales give the factor {}, and no kernel can multiply by 2^30 or more", factor));
  }
  return factor == 0 || scale.shift > 62 ? Scale{0, 31} : scale;
}

std::int64_t short_multiplier(const Scale& scale) {
  return std::min<std::int64_t>(shift_half_up(scale.multiplier, 16), 32767);
}

}  // namespace wai::tflite
