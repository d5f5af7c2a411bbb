// The stage operators that take a few values, or go once through a tensor.
#pragma once

#include "certifier/stage/stage.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::stage {

// Both ends included.
struct Clamp {
  Int128 lo;
  Int128 hi;
};

OrRefusal<Int128> dequantize(Int128 symbol, Int128 fraction_bits, Int128 base);
OrRefusal<Int128> bucket_ceil(Int128 sigma, const Integers& edges);
OrRefusal<Int128> bucket_floor(Int128 sigma, const Integers& edges);
inline bool is_coded(Int128 value, Int128 threshold) { return value > threshold; }
OrRefusal<Int128> scale_index(Int128 value, Int128 shift, Int128 count);
OrRefusal<Int128> band_lookup(Int128 value, const Integers& edges, std::span<const Integers> table,
                              Int128 row);
OrRefusal<Int128> residual_step(Int128 prediction, Int128 residual, Int128 step, Clamp clamp);

// A sum of 64-bit elements, and its clamp, can be wider than they are.
struct WideTensor {
  std::uint32_t channels;
  whg1::Size size;
  Integers data;
};

OrRefusal<WideTensor> block_stat(const whg1::Tensor& x, Int128 block, Int128 shift, Clamp clamp);

// Anchors are the elements whose row and column add up to an even number.
enum class Positions : std::uint8_t { all, anchors, others };

std::vector<std::int64_t> coding_order(std::uint32_t channels, whg1::Size size, Positions positions,
                                       const CheckCount& check_count);

}  // namespace wai::stage
