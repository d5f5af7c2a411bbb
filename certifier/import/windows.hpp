// The operators that sum or compare several elements. A picture's shape is [N, H, W, C]. Each
// throws a Cut where the graph has no natural way.
#pragma once

#include "certifier/import/elementwise.hpp"

namespace wai::importer {

// Along one axis, tap i of output Y reads position Y * stride + i * dilation - before. In a
// transposed convolution the input and the output change places.
struct Window {
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;  // the padding at the far end
  std::int64_t outputs = 1;

  std::int64_t reach() const { return (taps - 1) * dilation + 1; }
};

struct Windows {
  Window rows;
  Window columns;
};

struct Weights {
  Integers values;
  std::int64_t zero_point = 0;
  std::int64_t outputs = 1;
  std::int64_t depth = 1;  // the inputs of one tap
  // How far apart the weights of two neighbours lie.
  struct Strides {
    std::int64_t output = 0;
    std::int64_t input = 0;
    std::int64_t row = 0;
    std::int64_t column = 0;
  } strides{};
};

// What becomes of a finished sum.
struct Requantisation {
  std::vector<Scale> scales;
  whg1::Rounding rounding;
  Output y;
  std::optional<whg1::IntArray> bias{};
  bool is_wide = false;
};

// Each sums the values that the graph holds, so the caller has taken off any zero point.

Value convolve(Builder& graph, const Value& x, const Weights& weights, Windows windows,
               whg1::ForeignSum::Kind kind, const Requantisation& result);
Value convolve_transposed(Builder& graph, const Value& x, const Weights& weights, Windows windows,
                          const Requantisation& result);
// x is taken as rows of `weights.depth` elements, and `shape` is the result's.
Value fully_connect(Builder& graph, Value x, const Weights& weights, const Shape& shape,
                    const Requantisation& result);
// Over the axes on which `shape` has the size 1.
Value sum_to(Builder& graph, Value x, const Shape& shape, const Requantisation& result);

// These two work on the stored integers, and leave out the taps that lie outside.

// A tie goes away from zero.
Value average_pool(Builder& graph, const Value& x, Windows windows, Range limits);
Value max_pool(Builder& graph, const Value& x, Windows windows, Range limits);

}  // namespace wai::importer
