#include "certifier/stage/predictors.hpp"

#include <fmt/format.h>

#include "certifier/stage/exact.hpp"
#include "whg1/refusal.hpp"

namespace wai::stage {
namespace {

using bounds::Arithmetic;
using bounds::Number;
using whg1::Tensor;

constexpr StageRefusal bad_geometry{StageCode::geometry_mismatch, -1};

// The coordinates count half steps. The mean of two samples, or one sample alone, is the mean of
// four in which each stands twice or four times.
std::int64_t sample_at(const Tensor& tensor, std::size_t channel, Point halves) {
  const auto inside = [](Int128 coordinate, std::uint32_t side) {
    return static_cast<std::size_t>(std::clamp<Int128>(coordinate, 0, side - 1));
  };
  const auto [height, width] = tensor.size;
  Int128 sum = 0;
  for (const Int128 y : {halves.y >> 1, (halves.y + 1) >> 1}) {
    for (const Int128 x : {halves.x >> 1, (halves.x + 1) >> 1})
      sum += tensor.data[(channel * height + inside(y, height)) * width + inside(x, width)];
  }
  return static_cast<std::int64_t>((sum + 2) >> 2);
}

std::uint32_t side_of_result(Int128 side) {
  if (side > UINT32_MAX)
    throw Refusal(fmt::format("its result has a side of {}; a side has 32 bits at most", side));
  return static_cast<std::uint32_t>(side);
}

// Half away from zero.
Number nearest_quotient(const Number& value, Int128 divisor) {
  const Number magnitude = Arithmetic::divide(exact().add(abs(value), divisor / 2), divisor);
  return value < 0 ? -magnitude : magnitude;
}

}  // namespace

OrRefusal<Int128> mc_predict(const Tensor& frame, Int128 channel, Point at, Point motion,
                             Int128 precision) {
  const auto is_below = [](Int128 index, std::uint32_t end) { return index >= 0 && index < end; };
  if (!is_below(channel, frame.channels) || !is_below(at.y, frame.size.height) ||
      !is_below(at.x, frame.size.width) || (precision != 1 && precision != 2))
    return bad_parameters;
  // A motion past 64 bits reads the same edge of the frame as one of 64 bits.
  const auto halves = [&](Int128 start, Int128 steps) {
    return 2 * start + std::clamp<Int128>(steps, any_int64.lo, any_int64.hi) * (2 / precision);
  };
  return Int128{sample_at(frame, static_cast<std::size_t>(channel),
                          {halves(at.y, motion.y), halves(at.x, motion.x)})};
}

OrRefusal<Tensor> up2_predict(const Tensor& previous, Int128 height, Int128 width) {
  if (height < 1 || width < 1 || height - height / 2 != previous.size.height ||
      width - width / 2 != previous.size.width)
    return bad_geometry;
  Tensor out{previous.channels, {side_of_result(height), side_of_result(width)}};
  for (std::size_t channel = 0; channel < out.channels; ++channel) {
    for (Int128 y = 0; y < height; ++y) {
      for (Int128 x = 0; x < width; ++x) out.data.push_back(sample_at(previous, channel, {y, x}));
    }
  }
  return out;
}

OrRefusal<Tensor> rate_predict(const Tensor& previous, Rate rate, Int128 width,
                               const CheckCount& check_count) {
  const Arithmetic math = exact();
  const auto [numerator, denominator] = rate;
  const std::size_t old_width = previous.size.width;
  if (previous.size.height != 1 || numerator < 1 || denominator < 1 ||
      Arithmetic::divide(math.multiply(old_width, numerator), denominator) != width)
    return bad_geometry;
  Tensor out{previous.channels, {1, side_of_result(width)}};
  const std::size_t count = out.channels * out.plane();
  check_count(count);
  for (std::size_t k = 0; k < count; ++k) {
    const auto row = std::span(previous.data).subspan(k / out.plane() * old_width, old_width);
    const Number place = math.multiply(k % out.plane(), denominator);
    const Number whole = Arithmetic::divide(place, numerator);
    const Number rest = math.subtract(place, math.multiply(whole, numerator));
    const auto i = static_cast<std::size_t>(whole.small());
    const Int128 rise = Int128{row[std::min(i + 1, old_width - 1)]} - row[i];
    const Number scaled = math.add(math.multiply(row[i], numerator), math.multiply(rise, rest));
    out.data.push_back(static_cast<std::int64_t>(nearest_quotient(scaled, numerator).small()));
  }
  return out;
}

}  // namespace wai::stage
