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

// With the padding that its outputs need, the greater half at the far end.
Window padded_evenly(Window window, std::int64_t size);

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

// What becomes of a finished sum. By default it stays as it is.
struct Requantisation {
  std::vector<Scale> scales{Scale()};
  whg1::Rounding rounding = whg1::Rounding::floor;
  Output y{any_int64, 0, any_int64};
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
// Of each channel alone, with weights of 1.
Value sum_windows(Builder& graph, const Value& x, Windows windows, const Requantisation& result);
// Over the axes on which `shape` has the size 1.
Value sum_to(Builder& graph, Value x, const Shape& shape, const Requantisation& result);

// How many taps of that output lie inside an axis of this size.
std::int64_t taps_inside(const Window& window, std::int64_t size, std::int64_t output);

// These two work on the stored integers, and leave out the taps that lie outside.

// A tie goes away from zero.
Value average_pool(Builder& graph, const Value& x, Windows windows, Range limits);
Value max_pool(Builder& graph, const Value& x, Windows windows, Range limits);

}  // namespace wai::importer
