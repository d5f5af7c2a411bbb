// The four sums, the pools and the mean.
#include "certifier/import/windows.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "certifier/import/moves.hpp"
#include "certifier/import/tflite/operators.hpp"

namespace wai::tflite {
namespace {

using importer::Window;
using importer::Windows;
using SumKind = whg1::ForeignSum::Kind;

const Shape& shape_with_rank(const Tensor& tensor, std::size_t rank) {
  require(tensor.shape.size() == rank, "{} has the shape {}; it must have {} axes", tensor.words(),
          whg1::shape_text(tensor.shape), rank);
  return tensor.shape;
}

Window window_over(std::int64_t size, Window window, std::int8_t padding) {
  require(padding == 0 || padding == 1, "its padding is {}; it must be 0 (SAME) or 1 (VALID)",
          padding);
  require(std::min({size, window.taps, window.stride, window.dilation}) >= 1,
          "on one axis its size is {}, its kernel {}, its stride {} and its dilation {}; each must "
          "be at least 1",
          size, window.taps, window.stride, window.dilation);
  require(padding == 0 || window.reach() <= size,
          "its kernel reaches over {} positions, and it has only {}", window.reach(), size);
  window.outputs = (size - (padding == 0 ? 1 : window.reach())) / window.stride + 1;
  return padded_evenly(window, size);
}

Windows windows_over(const Shape& picture, Options::Pair taps, Options::Pair dilation,
                     const Options& options) {
  return {
      window_over(picture[1], {taps.height, options.stride.height, dilation.height},
                  options.padding),
      window_over(picture[2], {taps.width, options.stride.width, dilation.width}, options.padding)};
}

// The weights, the bias and the scales of one of the four sums. Its weights are input 1.
class Sum {
 public:
  Sum(const Operation& op, std::size_t x_position, SumKind kind, bool has_narrow_form)
      : op_(op), kind_(kind) {
    const std::size_t bias_position = std::max<std::size_t>(x_position, 1) + 1;
    op.expect({bias_position, bias_position + 1, x_position});
    x_ = &op.input(x_position);
    if (op.has(bias_position)) bias_ = &op.input(bias_position);

    const Tensor& w = op.input(1);
    if (w.type != (x_->type == Type::uint8 ? Type::uint8 : Type::int8))
      throw Cut{fmt::format("its weights are {}", info_of(w.type).name)};
    op.graph.spend(static_cast<std::int64_t>(w.zero_points.size()));
    for (std::size_t i = 0; i < w.zero_points.size() && w.type == Type::int8; ++i) {
      if (w.zero_points[i] != 0) throw Cut{"its int8 weights have a zero point"};
    }
    if (w.type == Type::uint8 && w.zero_points.size() == 0)
      throw Cut{"its uint8 weights have no zero point"};
    is_wide_ = x_->type == Type::int16 && op.options.bias_type != Type::int32;
    const bool is_narrow = x_->type == Type::int16 && !is_wide_;
    if (is_narrow && !(has_narrow_form && bias_ != nullptr))
      throw Cut{
          "its option quantized_bias_type asks for a 32-bit sum of int16, which it cannot have"};
    if (bias_ != nullptr && bias_->type != (is_wide_ ? Type::int64 : Type::int32)) {
      throw Cut{fmt::format("its bias is {}, where its other types and options call for {}",
                            info_of(bias_->type).name, is_wide_ ? "int64" : "int32")};
    }
  }

  importer::Weights weights(std::int64_t outputs, std::int64_t depth,
                            importer::Weights::Strides strides) const {
    const Tensor& w = op_.input(1);
    const std::int64_t zero_point = w.type == Type::uint8 ? w.zero_points[0] : 0;
    require(info_of(w.type).range.holds(zero_point),
            "the zero point of {} is {}, which is outside uint8", w.words(), zero_point);
    return {w.integers(), zero_point, outputs, depth, strides};
  }

  importer::Requantisation result(std::int64_t outputs) const {
    const Tensor& w = op_.input(1);
    require(w.scale_count() == 1 || std::cmp_equal(w.scale_count(), outputs),
            "{} has {} scales; it must have 1, or one for each of the {} output channels",
            w.words(), w.scale_count(), outputs);
    importer::Requantisation result{
        {}, is_wide_ ? whg1::Rounding::half_up : whg1::Rounding::twice, op_.output(), {}, is_wide_};
    const float x = quantisation_of(*x_).scale;
    const float y = quantisation_of(op_.y()).scale;
    for (std::size_t channel = 0; channel < w.scale_count(); ++channel)
      result.scales.push_back(scale(channel, x, y));
    if (bias_ == nullptr) return result;
    require(elements_of(bias_->shape) == outputs,
            "its bias has the shape {}, and it has {} output channels",
            whg1::shape_text(bias_->shape), outputs);
    result.bias = bias_->integers().array;
    return result;
  }

 private:
  Scale scale(std::size_t channel, float x, float y) const {
    const Tensor& w = op_.input(1);
    const float own = w.scale(channel);
    if (!(own >= 0 && std::isfinite(own))) {
      throw Refusal(fmt::format("scale {} of {} is {}; it must be finite and not negative", channel,
                                w.words(), own));
    }
    const bool is_float =
        w.type == Type::uint8 || (kind_ == SumKind::matrix && w.scale_count() == 1);
    const double product = is_float ? double{x * own} : double{x} * own;
    const Scale exact = scale_of(product / y);
    if (is_wide_ && exact.shift < 24) throw Cut{"it scales a 64-bit sum by 128 or more"};
    return is_wide_ ? Scale{short_multiplier(exact), exact.shift - 16} : exact;
  }

  const Operation& op_;
  SumKind kind_;
  const Tensor* x_ = nullptr;
  const Tensor* bias_ = nullptr;
  bool is_wide_ = false;
};

void require_channels(bool suit, const Shape& x, const Shape& w) {
  require(suit, "the channels of its input, {}, do not suit those of its weights, {}",
          whg1::shape_text(x), whg1::shape_text(w));
}

// For weights of the shape [O, kh, kw, I].
importer::Weights::Strides strides_of(const Shape& w) {
  return {w[1] * w[2] * w[3], 1, w[2] * w[3], w[3]};
}

Windows pool_windows(const Operation& op) {
  op.expect({});
  return windows_over(shape_with_rank(op.input(), 4), op.options.filter, {1, 1}, op.options);
}

}  // namespace

void lower_conv(const Operation& op) {
  const Sum sum(op, 0, SumKind::convolution, true);
  const Shape& x = shape_with_rank(op.input(0), 4);
  const Shape& w = shape_with_rank(op.input(1), 4);
  require_channels(x[3] % w[3] == 0 && w[0] % (x[3] / w[3]) == 0, x, w);
  const Windows windows = windows_over(x, {w[1], w[2]}, op.options.dilation, op.options);
  const importer::Requantisation result = sum.result(w[0]);
  const importer::Weights weights = sum.weights(w[0], w[3], strides_of(w));
  op.give(convolve(op.graph, op.centred(), weights, windows, SumKind::convolution, result));
}

void lower_depthwise_conv(const Operation& op) {
  const Sum sum(op, 0, SumKind::depthwise, false);
  const Shape& x = shape_with_rank(op.input(0), 4);
  const Shape& w = shape_with_rank(op.input(1), 4);
  require_channels(w[0] == 1 && w[3] % x[3] == 0, x, w);
  const Windows windows = windows_over(x, {w[1], w[2]}, op.options.dilation, op.options);
  const importer::Requantisation result = sum.result(w[3]);
  const importer::Weights weights = sum.weights(w[3], 1, {1, 0, w[2] * w[3], w[3]});
  op.give(convolve(op.graph, op.centred(), weights, windows, SumKind::depthwise, result));
}

void lower_transpose_conv(const Operation& op) {
  const Sum sum(op, 2, SumKind::convolution, false);
  const Shape y = op.indices(0);
  const Shape& x = shape_with_rank(op.input(2), 4);
  const Shape& w = shape_with_rank(op.input(1), 4);
  require_channels(w[3] == x[3], x, w);
  require(y.size() == 4, "it is given {} sizes for its output; it needs 4", y.size());
  // Each is a window over the output, and has as many places as the input has positions.
  Windows windows = windows_over(y, {w[1], w[2]}, {1, 1}, op.options);
  require(Shape{y[0], windows.rows.outputs, windows.columns.outputs, y[3]} ==
              Shape{x[0], x[1], x[2], w[0]},
          "its input, {}, and its weights, {}, cannot give the shape {}", whg1::shape_text(x),
          whg1::shape_text(w), whg1::shape_text(y));
  windows.rows.outputs = y[1];
  windows.columns.outputs = y[2];
  const importer::Requantisation result = sum.result(w[0]);
  const importer::Weights weights = sum.weights(w[0], w[3], strides_of(w));
  op.give(convolve_transposed(op.graph, op.centred(2), weights, windows, result));
}

void lower_fully_connected(const Operation& op) {
  const Sum sum(op, 0, SumKind::matrix, true);
  Shape shape = op.input().shape;
  const Shape& w = shape_with_rank(op.input(1), 2);
  require_channels(op.options.keeps_dims ? !shape.empty() && shape.back() == w[1]
                                         : elements_of(shape) % w[1] == 0,
                   shape, w);
  const importer::Requantisation result = sum.result(w[0]);
  const importer::Weights weights = sum.weights(w[0], w[1], {w[1], 1});
  if (!op.options.keeps_dims) shape = {elements_of(shape) / w[1], 0};
  shape.back() = w[0];
  op.give(fully_connect(op.graph, op.centred(), weights, shape, result));
}

void lower_average_pool(const Operation& op) {
  const Windows windows = pool_windows(op);
  op.give(average_pool(op.graph, op.value(), windows, op.output().limits));
}

void lower_max_pool(const Operation& op) {
  const Windows windows = pool_windows(op);
  op.give(max_pool(op.graph, op.value(), windows, op.output().limits));
}

void lower_mean(const Operation& op) {
  op.expect({2, 2});
  const Shape& x = op.input().shape;
  std::set<std::size_t> axes;
  for (const std::int64_t axis : op.indices(1)) axes.insert(axis_in(axis, x.size()));
  const auto is_guessed = [&](std::size_t axis) {
    return op.input().has_guessed_shape && op.input().is_open(axis);
  };
  if (std::ranges::any_of(axes, is_guessed))
    throw Cut{"the count of its terms is known only when the model runs"};
  Shape with_ones;
  Shape without;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    with_ones.push_back(axes.contains(axis) ? 1 : x[axis]);
    if (!axes.contains(axis)) without.push_back(x[axis]);
  }
  const std::int64_t count = elements_of(x) / elements_of(without);
  const auto [multiplier, shift] =
      scale_of(double{quantisation_of(op.input()).scale} / quantisation_of(op.y()).scale);
  const std::int64_t extra =
      std::min<std::int64_t>(std::ilogb(static_cast<double>(count)), 62 - shift);
  Value mean = sum_to(
      op.graph, op.centred(), with_ones,
      {{{(multiplier << extra) / count, shift + extra}}, whg1::Rounding::twice, op.output()});
  if (!op.options.keeps_dims) mean.shape = without;
  op.give(std::move(mean));
}

}  // namespace wai::tflite
