#include "certifier/stage/small.hpp"

#include "certifier/stage/exact.hpp"

namespace wai::stage {
namespace {

using bounds::Number;

constexpr Range shifts{0, 127};

Int128 clamped(const Number& value, Clamp clamp) {
  return std::clamp<Number>(value, clamp.lo, clamp.hi).small();
}

Number rounded(Int128 value, Int128 shift) {
  return exact().round(value, static_cast<std::uint32_t>(shift), whg1::Rounding::half_up);
}

std::size_t count_at_most(const Integers& edges, Int128 value) {
  return static_cast<std::size_t>(
      std::ranges::count_if(edges, [&](Int128 edge) { return edge <= value; }));
}

}  // namespace

OrRefusal<Int128> dequantize(Int128 symbol, Int128 fraction_bits, Int128 base) {
  constexpr StageRefusal out_of_range{StageCode::field_range, 0};
  if (!Range{0, 62}.holds(fraction_bits)) return out_of_range;
  const Number value = exact().add(exact().multiply(symbol, Int128{1} << fraction_bits), base);
  if (value < any_int64.lo || value > any_int64.hi) return out_of_range;
  return value.small();
}

OrRefusal<Int128> bucket_ceil(Int128 sigma, const Integers& edges) {
  if (edges.empty()) return bad_parameters;
  return Int128{std::count_if(edges.begin(), edges.end() - 1,
                              [&](Int128 edge) { return edge < std::max(sigma, edges.front()); })};
}

OrRefusal<Int128> bucket_floor(Int128 sigma, const Integers& edges) {
  if (edges.empty() || !std::ranges::is_sorted(edges)) return bad_parameters;
  return Int128{count_at_most(edges, sigma)};
}

OrRefusal<Int128> scale_index(Int128 value, Int128 shift, Int128 count) {
  if (count < 1 || !shifts.holds(shift)) return bad_parameters;
  return clamped(rounded(value, shift), {0, count - 1});
}

OrRefusal<Int128> band_lookup(Int128 value, const Integers& edges, std::span<const Integers> table,
                              Int128 row) {
  if (row < 0 || row >= std::ssize(table)) return bad_parameters;
  const Integers& bands = table[static_cast<std::size_t>(row)];
  if (bands.size() != edges.size() + 1) return bad_parameters;
  return bands[count_at_most(edges, value)];
}

OrRefusal<Int128> residual_step(Int128 prediction, Int128 residual, Int128 step, Clamp clamp) {
  if (clamp.lo >= clamp.hi || prediction < clamp.lo || prediction > clamp.hi ||
      !Range{1, 65535}.holds(step) || !any_int32.holds(residual))
    return bad_parameters;
  return clamped(exact().add(prediction, residual * step), clamp);
}

OrRefusal<WideTensor> block_stat(const whg1::Tensor& x, Int128 block, Int128 shift, Clamp clamp) {
  if (block < 1 || !shifts.holds(shift) || clamp.lo > clamp.hi) return bad_parameters;
  const auto side = static_cast<std::size_t>(std::min<Int128>(block, UINT32_MAX));
  const auto corner_of_block = [&](std::size_t i) {
    const std::size_t row = i / x.size.width % x.size.height;
    return i - row % side * x.size.width - i % x.size.width % side;
  };
  Integers sums(x.data.size());
  for (std::size_t i = 0; i < sums.size(); ++i) sums[corner_of_block(i)] += x.data[i];
  WideTensor out{x.channels, x.size, {}};
  for (std::size_t i = 0; i < sums.size(); ++i)
    out.data.push_back(clamped(rounded(sums[corner_of_block(i)], shift), clamp));
  return out;
}

std::vector<std::int64_t> coding_order(std::uint32_t channels, whg1::Size size, Positions positions,
                                       const CheckCount& check_count) {
  const UInt128 count = UInt128{channels} * size.height * size.width;
  check_count(count);
  std::vector<std::int64_t> indices;
  for (std::int64_t i = 0; i < static_cast<Int128>(count); ++i) {
    const bool is_anchor = (i / size.width % size.height + i % size.width) % 2 == 0;
    if (positions == Positions::all || is_anchor == (positions == Positions::anchors))
      indices.push_back(i);
  }
  return indices;
}

}  // namespace wai::stage
