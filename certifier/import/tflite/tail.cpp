// A model's final softmax and what follows it. Only `run` computes them, and no verdict rests on
// them.
#include <bit>

#include "certifier/import/tflite/operators.hpp"

namespace wai::tflite {
namespace {

// Of two numbers with 31 fraction bits.
std::int64_t high_product(std::int64_t a, std::int64_t b) { return shift_half_up(a * b, 31); }

// The argument is not positive and has 26 fraction bits; the result has 31.
std::int64_t exponential(std::int64_t a) {
  if (a == 0) return INT32_MAX;
  constexpr std::int64_t quarter = 1 << 24;
  constexpr std::int64_t at_minus_an_eighth = 1895147668;
  constexpr std::int64_t third = 715827883;
  // A polynomial for what is left over from whole quarters, and a factor for each bit of those.
  const std::int64_t rest = (a & (quarter - 1)) - quarter;
  const std::int64_t u = 32 * rest + (1 << 28);
  const std::int64_t square = high_product(u, u);
  const std::int64_t higher =
      shift_half_away(high_product(square, square), 2) + high_product(square, u);
  std::int64_t result = at_minus_an_eighth +
                        high_product(at_minus_an_eighth,
                                     u + shift_half_away(high_product(higher, third) + square, 1));
  std::int64_t bit = quarter;
  for (const std::int64_t factor :
       {1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242}) {
    if (((rest - a) & bit) != 0) result = high_product(result, factor);
    bit *= 2;
  }
  return result;
}

// `steepness` is beta times the input's scale.
void soften(std::span<std::int64_t> row, double steepness, Range type) {
  const auto [multiplier, shift] = nearest_scale(std::min(steepness * 0x1p26, 0x1p31 - 1));
  const std::int64_t exponent = 31 - shift;
  const std::int64_t greatest = std::ranges::max(row);
  std::int64_t total = 0;
  for (std::int64_t& q : row) {
    const std::int64_t difference = q - greatest;
    q = difference < -((std::int64_t{31} << 26U) >> exponent)
            ? 0
            : exponential(high_product(difference << exponent, multiplier));
    total += shift_half_away(q, 12);
  }
  // Three steps of Newton's method give the reciprocal of the total.
  const auto digits = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(total)));
  const auto half = static_cast<std::int64_t>((Int128{total} << 31U) >> digits);
  std::int64_t reciprocal = 1515870810 + high_product(half, -1010580540);
  for (int step = 0; step < 3; ++step)
    reciprocal += 4 * high_product(reciprocal, (1 << 29) - high_product(half, reciprocal));
  reciprocal = std::min<std::int64_t>(2 * reciprocal, INT32_MAX);
  for (std::int64_t& q : row)
    q = std::min(type.lo + shift_half_away(high_product(reciprocal, q), digits + 3), type.hi);
}

TailStep softmax_step(const Operation& op) {
  op.expect({});
  const Shape& shape = op.input().shape;
  require(!shape.empty(), "its input has no axis");
  op.settle_shape(shape);
  const double steepness = double{op.options.factor} * quantisation_of(op.input()).scale;
  if (op.y().type == Type::int16 || !(steepness > 0x1p-26)) throw Cut();
  return [steepness, type = info_of(op.y().type).range](certifier::Array& x) {
    const auto length = static_cast<std::size_t>(x.shape.back());
    for (std::size_t first = 0; first < x.data.size(); first += length)
      soften(std::span(x.data).subspan(first, length), steepness, type);
  };
}

TailStep quantize_step(const Operation& op) {
  const Scale scale = scale_of_quantize(op);
  op.settle_shape(op.input().shape);
  return [scale, zero_point = quantisation_of(op.input()).zero_point,
          y = op.output()](certifier::Array& x) {
    const std::int64_t first = std::min<std::int64_t>(scale.shift, whg1::first_of_two_shifts);
    for (std::int64_t& q : x.data)
      q = y.stored(shift_half_away(shift_half_up((q - zero_point) * scale.multiplier, first),
                                   scale.shift - first));
  };
}

}  // namespace

TailStep tail_step(const Operation& op) {
  const std::string& type = op.op.type();
  if (type == "SOFTMAX") return softmax_step(op);
  if (type == "QUANTIZE") return quantize_step(op);
  if (type == "ARG_MAX" || type == "DEQUANTIZE") throw Cut();
  const Shape shape = shape_of_reshape(op);
  op.settle_shape(shape);
  return [shape](certifier::Array& x) { x.shape = shape; };
}

}  // namespace wai::tflite
