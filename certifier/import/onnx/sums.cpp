// Convolutions and matrix products. Each is one node that gives the exact sum with its bias, and a
// verdict is about those nodes.
#include "certifier/import/moves.hpp"
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

using importer::Dim;
using importer::Window;
using importer::Windows;

// What an operator's attributes and shapes make of its weights.
struct Product {
  Shape x;                  // the least that fits, if the file gives none
  std::size_t output_axis;  // of the weights
  std::size_t axes_after_channels;
  std::function<Value(const Value&)> sum;
};
using ProductOf = Product (*)(const Operation&, const std::optional<Shape>& x, const Weights&);

void require_fit(bool fit, const Shape& x, const Shape& w) {
  require(fit, "the shape of its input, {}, does not suit that of its weights, {}",
          whg1::shape_text(x), whg1::shape_text(w));
}

Windows kernel_of(const Operation& op, const Shape& w) {
  require(w.size() >= 3, "its weights have the shape {}; they need at least 3 axes",
          whg1::shape_text(w));
  const Shape taps(w.begin() + 2, w.end());
  require(op.integers("kernel_shape").value_or(taps) == taps,
          "its kernel_shape is not that of its weights, {}", whg1::shape_text(w));
  return windows_of(op, taps);
}

Shape least_picture(std::int64_t channels, std::size_t rank, const Windows& windows,
                    const auto& least) {
  if (rank == 3) return {1, channels, least(windows.columns)};
  return {1, channels, least(windows.rows), least(windows.columns)};
}

Product convolution(const Operation& op, const std::optional<Shape>& given,
                    const Weights& weights) {
  const Shape& w = weights.shape;
  const Windows kernel = kernel_of(op, w);
  const std::int64_t groups = op.integer("group", 1);
  require(groups >= 1 && w[0] % groups == 0,
          "its group, {}, does not divide its {} output channels", groups, w[0]);
  const bool pads_itself = op.text("auto_pad", "").starts_with("SAME");
  const Shape x = given.value_or(
      least_picture(elements_of({w[1], groups}), w.size(), kernel, [&](const Window& one) {
        return pads_itself ? 1 : std::max<std::int64_t>(one.reach() - one.before - one.after, 1);
      }));
  require_fit(x.size() == w.size() && x[1] == elements_of({w[1], groups}), x, w);
  op.expect("ceil_mode", 0);
  const Windows windows = windows_over(op, x, kernel);
  const std::int64_t taps = kernel.rows.taps * kernel.columns.taps;
  const importer::Weights all{{weights.integers}, 0, w[0], w[1], {w[1] * taps, taps, w.back(), 1}};
  return {x, 0, w.size() - 2, [&graph = op.graph, all, windows](const Value& value) {
            return summed_as_picture(graph, value, [&](const Value& picture) {
              return convolve(graph, picture, all, windows, whg1::ForeignSum::Kind::convolution,
                              {});
            });
          }};
}

Product transposed_convolution(const Operation& op, const std::optional<Shape>& given,
                               const Weights& weights) {
  const Shape& w = weights.shape;
  Windows windows = kernel_of(op, w);
  op.expect("group", 1);
  op.expect_no("output_shape");
  if (op.text("auto_pad", "NOTSET") != "NOTSET") op.expect_no("auto_pad");
  expect_no_dilation(windows);
  const Numbers extra = sizes_of(op, "output_padding", w.size() - 2, 0);
  const auto side = [&](const Window& one, std::int64_t size) {
    return (size - 1) * one.stride + one.taps +
           (&one == &windows.columns ? extra.back() : (w.size() == 4 ? extra.front() : 0)) -
           one.before - one.after;
  };
  const Shape x = given.value_or(least_picture(w[0], w.size(), windows, [&](const Window& one) {
    return 1 + (std::max<std::int64_t>(1 - side(one, 1), 0) + one.stride - 1) / one.stride;
  }));
  require_fit(x.size() == w.size() && x[1] == w[0], x, w);
  windows.rows.outputs = side(windows.rows, w.size() == 4 ? x[2] : 1);
  windows.columns.outputs = side(windows.columns, x.back());
  require(std::min(windows.rows.outputs, windows.columns.outputs) >= 1,
          "its pads leave nothing of its output");
  const std::int64_t taps = windows.rows.taps * windows.columns.taps;
  const importer::Weights all{{weights.integers}, 0, w[1], w[0], {taps, w[1] * taps, w.back(), 1}};
  return {x, 1, w.size() - 2, [&graph = op.graph, all, windows](const Value& value) {
            return summed_as_picture(graph, value, [&](const Value& picture) {
              return convolve_transposed(graph, picture, all, windows, {});
            });
          }};
}

Product matrix_product(const Operation& op, const std::optional<Shape>& given,
                       const Weights& weights) {
  const Shape& w = weights.shape;
  const bool is_gemm = op.node.is({"Gemm", "QGemm"});
  if (w.size() != 2) throw Cut{"its weights have not exactly two axes"};
  op.expect("transA", 0);
  op.expect("alpha", 1);
  if (is_gemm && op.has(2)) op.expect("beta", 1);
  const std::size_t output_axis = is_gemm && op.integer("transB", 0) != 0 ? 0 : 1;
  const std::int64_t outputs = w[output_axis];
  const std::int64_t depth = w[1 - output_axis];
  const Shape x = given.value_or(Shape{1, depth});
  require_fit(!x.empty() && x.back() == depth && (!is_gemm || x.size() == 2), x, w);
  Shape y = x;
  y.back() = outputs;
  const importer::Weights all{{weights.integers},
                              0,
                              outputs,
                              depth,
                              {output_axis == 0 ? depth : 1, output_axis == 0 ? 1 : outputs}};
  return {x, output_axis, 0, [&graph = op.graph, all, y](const Value& value) {
            return fully_connect(graph, value, all, y, {});
          }};
}

// Where x has no shape, the sum reads a further input, and no condition may rest on its size.
Value sum_of(const Operation& op, Activation x, std::int64_t zero_point, const Product& product) {
  if (x.value) return summed(op.graph, x, zero_point, product.sum);
  x = further_input(op, op.node.outputs.front().value(), product.x, x.type);
  const Value sum = summed(op.graph, x, zero_point, product.sum);
  op.graph.amend(sum.tensor(), [](whg1::Operator& /*op*/, whg1::Origin& origin) {
    origin.shape.value().input = origin.shape.value().output = {};
  });
  return sum;
}

std::vector<double> units_of(Builder& graph, double x_scale, const Weights& weights,
                             std::size_t axis) {
  const Shape& w = weights.shape;
  const auto outputs = static_cast<std::size_t>(w[axis]);
  const auto run = static_cast<std::size_t>(whg1::elements_after(w, axis));
  graph.spend(w[axis] * importer::bytes_per_channel);
  const bool is_plain = weights.scales->size() == 1 || (!weights.listed && weights.run == run &&
                                                        weights.scales->size() == outputs);
  if (!is_plain) graph.spend(elements_of(w));
  for (std::size_t i = 0; !is_plain && i < weights.integers.size(); ++i) {
    if (weights.scale(i) != weights.scale(i / run % outputs * run))
      throw Cut{"the scale of its weights varies inside an output channel"};
  }
  std::vector<double> units;
  for (std::size_t channel = 0; channel < outputs; ++channel)
    units.push_back(x_scale * weights.scale(channel * run));
  return units;
}

// Whether it is 1 long on every axis but that of the channels.
bool varies_only_by_channel(const Shape& shape, std::size_t channels, std::size_t axes_after) {
  return elements_of(shape) == 1 ||
         (std::cmp_equal(elements_of(shape), channels) && shape.size() > axes_after &&
          std::cmp_equal(shape[shape.size() - 1 - axes_after], channels));
}

enum class OtherScale : std::uint8_t { is_cut, is_converted };

Numbers bias_of(const Held& held, std::span<const double> units, OtherScale other_scale) {
  const auto in_units = [](double real, double unit) {
    if (std::abs(real / unit) >= 0x1p60) throw Cut{"its bias passes 60 bits"};
    return rint(real / unit);
  };
  const auto* constant = std::get_if<Constant>(&held);
  const bool is_one = elements_of(shape_of(held).value()) == 1;
  Numbers bias;
  for (const double unit : units) {
    const std::size_t i = is_one ? 0 : bias.size();
    if (constant != nullptr) {
      if (constant->type == Type::int64) in_units(static_cast<double>(constant->elements[i]), 1);
      bias.push_back(is_real(constant->type) ? in_units(constant->real(i), unit)
                                             : constant->integers()[i]);
      continue;
    }
    const auto& weights = std::get<Weights>(held);
    const bool agrees = std::abs(weights.scale(i) - unit) <= unit * 0x1p-16;
    if (!agrees && other_scale == OtherScale::is_cut)
      throw Cut{"the scale of its bias is not that of its input times that of its weights"};
    bias.push_back(
        agrees ? weights.integers[i]
               : in_units(static_cast<double>(weights.integers[i]) * weights.scale(i), unit));
  }
  return bias;
}

// Gives the sum's node its bias too.
void give_sum(Operation& op, Sum sum, bool has_shape) {
  Builder& graph = op.graph;
  if (!sum.bias.empty()) {
    graph.amend(sum.value.tensor(), [&](whg1::Operator& node, whg1::Origin& own) {
      whg1::requant_of(node)->bias_kind = whg1::BiasKind::pre;
      whg1::requant_of(node)->biases = graph.array(sum.bias, whg1::Width::i32);
      own.sum.value().has_32_bit_bias = whg1::requant_of(node)->biases.width() == whg1::Width::i32;
    });
  }
  const auto shared = std::make_shared<const Sum>(std::move(sum));
  op.give(Pending{op.node.origin, has_shape ? std::optional(shared->value.shape) : std::nullopt,
                  [&graph, shared](double scale, const Output& y) {
                    graph.spend(std::ssize(shared->units) * importer::bytes_per_channel);
                    std::vector<double> ratios;
                    for (const double unit : shared->units) ratios.push_back(unit / scale);
                    return requantised(graph, shared->value, ratios, y);
                  },
                  shared});
}

void lower_sum(Operation& op, ProductOf product_of) {
  const Activation& x = op.scaled();
  const auto* weights = std::get_if<Weights>(&op.input(1));
  if (weights == nullptr)
    throw Cut{op.input_as<Activation>(1) != nullptr ? "it multiplies two activations"
                                                    : "its weights are not a dequantised constant"};
  const Product product = product_of(op, shape_of(x), *weights);
  const Scaling& scaling = x.scaled.value();
  std::vector<double> units = units_of(op.graph, scaling.scale, *weights, product.output_axis);
  Numbers bias;
  if (op.has(2)) {
    if (!is_constant(op.input(2))) throw Cut{"its bias is computed"};
    const Shape shape = shape_of(op.input(2)).value();
    if (!varies_only_by_channel(shape, units.size(), 0)) {
      require(product.axes_after_channels == 0 && shape.size() == 2 &&
                  (shape[1] == 1 || std::cmp_equal(shape[1], units.size())),
              "its bias has the shape {}, and it has {} output channels", whg1::shape_text(shape),
              units.size());
      throw Cut{"its bias has neither one element nor one for each output channel"};
    }
    bias = bias_of(op.input(2), units, OtherScale::is_cut);
  }
  give_sum(op,
           {sum_of(op, x, scaling.zero_point, product), std::move(units),
            product.axes_after_channels, std::move(bias)},
           x.value.has_value());
}

void lower_integer_sum(Operation& op, ProductOf product_of, std::int64_t output_axis) {
  const Activation& x = op.activation();
  require(!x.scaled, "its input 0 holds real numbers, where it needs integers");
  const Weights weights =
      weights_of(op, op.constant(1), nullptr, op.has(3) ? &op.constant(3) : nullptr, output_axis);
  const Product product = product_of(op, shape_of(x), weights);
  std::int64_t zero_point = 0;
  if (op.has(2) && is(op.input(2), Unknown::Kind::dynamic_zero_point)) {
    require(x.type == Type::uint8, "its zero point is not of its tensor's type");
    // The sums for the least and the greatest zero point cover every one between. No input of the
    // model need bring either about.
    for (const std::int64_t end : {0, UINT8_MAX})
      sum_of(op, further_input(op, op.node.outputs.front().value(), shape_of(x), x.type), end,
             product);
    return op.give(Unknown{Unknown::Kind::integer_sum});
  }
  if (op.has(2)) {
    require(op.constant(2).type == x.type, "its zero point is not of its tensor's type");
    if (op.constant(2).size() != 1) throw Cut{"its activations have several zero points"};
    zero_point = op.constant(2).integers()[0];
  }
  const Value sum = sum_of(op, x, zero_point, product);
  op.give(Unknown{Unknown::Kind::integer_sum, x.value ? std::optional(sum) : std::nullopt});
}

// The same tensor, whose bounds take in both ends of the range.
TensorId widened(Builder& graph, TensorId x, Range range, whg1::Origin origin) {
  const importer::Extent extent = graph.extent(x);
  const auto filled = [&](std::int64_t end) {
    return graph.add(whg1::Fill{end}, {x}, extent.with(Dim::channels, 1));
  };
  const TensorId with_ends = concatenate_channels(graph, {x, filled(range.lo), filled(range.hi)});
  return graph.add(whg1::Split{0, importer::narrow(extent.channels)}, {with_ends}, extent,
                   std::move(origin));
}

}  // namespace

Value summed(Builder& graph, const Activation& x, std::int64_t zero_point,
             const std::function<Value(const Value&)>& sum) {
  const bool follows_float_step = x.past == Activation::Past::requantised;
  Value value = graph.offset_by(value_of(x), zero_point);
  // An input of the graph has the whole range already.
  for (Value::Part& part : value.parts) {
    if (x.past != Activation::Past::nothing)
      part.tensor =
          widened(graph, part.tensor, {value.type.lo - zero_point, value.type.hi - zero_point},
                  {.is_any_value = true, .follows_float_step = follows_float_step});
  }
  Value result = sum(value);
  graph.amend(result.tensor(), [&](whg1::Operator& /*op*/, whg1::Origin& origin) {
    origin.duty = importer::Duty::bare_sum;
    origin.follows_float_step = follows_float_step;
  });
  return result;
}

void lower_conv(Operation& op) { lower_sum(op, convolution); }
void lower_conv_transpose(Operation& op) { lower_sum(op, transposed_convolution); }
void lower_matrix_product(Operation& op) { lower_sum(op, matrix_product); }
void lower_conv_integer(Operation& op) { lower_integer_sum(op, convolution, 0); }
void lower_matmul_integer(Operation& op) { lower_integer_sum(op, matrix_product, -1); }

bool lower_added_bias(Operation& op) {
  const std::size_t position = op.input_as<Pending>(0) != nullptr ? 0 : 1;
  const auto* pending = op.input_as<Pending>(position);
  const Held& operand = op.input(1 - position);
  if (pending == nullptr || !pending->sum || !pending->sum->takes_added_bias ||
      !is_constant(operand) || !op.wiring.has_one_use(op.node.inputs[position].value()))
    return false;
  Sum sum = *pending->sum;
  const Shape shape = shape_of(operand).value();
  if (!varies_only_by_channel(shape, sum.units.size(), sum.axes_after_channels)) return false;
  const Numbers added = bias_of(operand, sum.units, OtherScale::is_converted);
  sum.bias.resize(added.size());
  std::ranges::transform(sum.bias, added, sum.bias.begin(), std::plus());
  sum.takes_added_bias = false;
  Shape& own = sum.value.shape;
  own.insert(own.begin(), shape.size() - std::min(shape.size(), own.size()), 1);
  give_sum(op, std::move(sum), pending->shape.has_value());
  return true;
}

}  // namespace wai::onnx
