#include "certifier/lower/range_check.hpp"

#include "bounds/interval.hpp"
#include "bounds/weights.hpp"

namespace wai::certifier {
namespace {

using bounds::Arithmetic;
using bounds::Number;

constexpr Int128 i64 = std::numeric_limits<std::int64_t>::max();
constexpr Int128 i128 = std::numeric_limits<Int128>::max();

Number largest_magnitude(const whg1::IntArray& values) {
  return bounds::Interval::of(bounds::extremes(values)).magnitude();
}

// [-X, min(X, I64)] for the largest X in [0, 2^63] that is safe. Every condition is monotonic in X,
// and none comes near 2^255, so the arithmetic is exact.
template <class Condition>
std::optional<Range> widest_range(const Condition& is_safe) {
  bool saturated = false;
  const Arithmetic math(saturated);
  if (!is_safe(0, math)) return std::nullopt;
  Int128 safe = 0;
  Int128 unsafe = i64 + 2;
  while (unsafe - safe > 1) {
    const Int128 middle = (safe + unsafe) / 2;
    (is_safe(middle, math) ? safe : unsafe) = middle;
  }
  return Range{static_cast<std::int64_t>(-safe), static_cast<std::int64_t>(std::min(safe, i64))};
}

}  // namespace

std::optional<Range> safe_input(const whg1::IntArray& weights, std::uint32_t out_channels,
                                const whg1::Requant& requant) {
  const Number taps = weights.size() / out_channels;
  const Number weight = largest_magnitude(weights);
  const Number multiplier = largest_magnitude(requant.multipliers);
  const Number bias = largest_magnitude(requant.biases);
  const std::uint32_t shift = requant.channel(0).shift;
  return widest_range([&](const Number& x, const Arithmetic& math) {
    const Number sum = math.multiply(math.multiply(taps, weight), x);
    return sum <= i64 && math.add(Arithmetic::shift_down(math.multiply(sum, multiplier), shift),
                                  math.add(1, bias)) <= i64;
  });
}

std::optional<Range> safe_input(const whg1::Igdn& op) {
  const Number gamma = largest_magnitude(op.gamma);
  const Number beta = largest_magnitude(op.beta);
  return widest_range([&](const Number& x, const Arithmetic& math) {
    const Number product = math.multiply(gamma, math.multiply(x, x));
    if (product > i128) return false;
    const Number term = math.add(Arithmetic::shift_down(product, op.gamma_shift), 1);
    const Number norm = math.add(beta, math.multiply(op.beta.size(), term));
    if (norm > i128) return false;
    const Number root = isqrt(norm);
    return root <= i64 &&
           math.add(Arithmetic::shift_down(math.multiply(x, root), op.result_shift), 1) <= i64;
  });
}

std::optional<Range> safe_input(const whg1::Leaky& op) {
  return widest_range([&](const Number& x, const Arithmetic& math) {
    return math.multiply(x, bounds::abs(Number(op.slope))) <= i64;
  });
}

}  // namespace wai::certifier
