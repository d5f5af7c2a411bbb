// The stage operators that predict samples from an earlier frame or a coarser layer.
#pragma once

#include "certifier/stage/stage.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::stage {

struct Point {
  Int128 y;
  Int128 x;
};

// `motion` counts steps of 1 / `precision`.
OrRefusal<Int128> mc_predict(const whg1::Tensor& frame, Int128 channel, Point at, Point motion,
                             Int128 precision);

// These two throw a Refusal if a side of the result passes 32 bits.

OrRefusal<whg1::Tensor> up2_predict(const whg1::Tensor& previous, Int128 height, Int128 width);

struct Rate {
  Int128 numerator;
  Int128 denominator;
};

OrRefusal<whg1::Tensor> rate_predict(const whg1::Tensor& previous, Rate rate, Int128 width,
                                     const CheckCount& check_count);

}  // namespace wai::stage
