// The operators that compute each element from one of each input.
#include <cmath>

#include "certifier/import/moves.hpp"
#include "certifier/import/tflite/operators.hpp"

namespace wai::tflite {
namespace {

using importer::Output;

constexpr Operation::Form two_operands{2, 2, std::nullopt};

float scale_in(const Tensor& tensor) { return quantisation_of(tensor).scale; }

// The first is laid out first, whatever order the compiler would choose for two arguments.
std::pair<Value, Value> operands_of(const Operation& op) {
  const Value first = op.centred(0);
  return broadcast(op.graph, first, op.centred(1));
}

bool is_about_a_power_of_two(const Tensor& tensor) {
  const double exponent = std::log2(double{scale_in(tensor)});
  return std::abs(exponent - std::round(exponent)) < 0.001;
}

void lower_sum_of_two(const Operation& op, std::int64_t second_sign) {
  op.expect(two_operands);
  const bool is_int16 = op.y().type == Type::int16;
  if (is_int16 && op.options.pot_scale_int16 && is_about_a_power_of_two(op.input(0)) &&
      is_about_a_power_of_two(op.input(1)) && is_about_a_power_of_two(op.y()))
    throw Cut{"its int16 scales are powers of two, for which the runtime has another kernel"};
  const std::uint32_t headroom = is_int16 ? 15 : 20;
  const double common = 2.0 * std::max(scale_in(op.input(0)), scale_in(op.input(1)));
  const Scale last = scale_of(common / (static_cast<double>(1U << headroom) * scale_in(op.y())));

  importer::Builder& graph = op.graph;
  const auto aligned = [&](TensorId x, std::size_t position) {
    return rescale_operand(graph, x, headroom, scale_of(scale_in(op.input(position)) / common));
  };
  const std::pair<Value, Value> operands = operands_of(op);
  const Output y = op.output();
  op.give(map(graph, operands.first, y, [&](TensorId x) {
    const TensorId first = aligned(x, 0);
    TensorId second = aligned(operands.second.tensor(), 1);
    if (second_sign != 1) second = graph.affine(second, second_sign);
    const TensorId sum =
        graph.add(whg1::Add{}, {first, second}, graph.extent(x), {.duty = importer::Duty::kernel});
    return rescale(graph, sum, last, y);
  }));
}

void lower_rescale(const Operation& op, Scale scale, const Output& y) {
  op.give(
      map(op.graph, op.centred(), y, [&](TensorId x) { return rescale(op.graph, x, scale, y); }));
}

void expect_bytes(const Operation& op) {
  op.expect({});
  if (op.y().type == Type::int16)
    throw Cut{"it computes in int16, for which the runtime interpolates a table"};
}

void lower_real_function(const Operation& op, float (*function)(float)) {
  expect_bytes(op);
  const Quantisation x = quantisation_of(op.input());
  const float inverse = 1 / scale_in(op.y());
  op.give(look_up(op.graph, op.value(), op.output(), [&](std::int64_t q) {
    return nearest_integer(function(x.scale * static_cast<float>(q - x.zero_point)) * inverse);
  }));
}

}  // namespace

void lower_add(const Operation& op) { lower_sum_of_two(op, 1); }
void lower_sub(const Operation& op) { lower_sum_of_two(op, -1); }

void lower_mul(const Operation& op) {
  op.expect(two_operands);
  const Scale scale = scale_of(scale_in(op.input(0)) * scale_in(op.input(1)) / scale_in(op.y()));
  const std::pair<Value, Value> operands = operands_of(op);
  const Output y = op.output();
  op.give(map(op.graph, operands.first, y, [&](TensorId x) {
    return op.graph.add(whg1::Mul{requant_of(op.graph, {&scale, 1}, whg1::Rounding::twice)},
                        {x, operands.second.tensor()}, op.graph.extent(x),
                        {.duty = importer::Duty::kernel, .zero_point = y.zero_point});
  }));
}

Scale scale_of_quantize(const Operation& op) {
  op.expect({.changes_type = true});
  const Type from = op.input().type;
  const Type to = op.y().type;
  if (to == (from == Type::int16 ? Type::uint8 : Type::int16))
    throw Cut{fmt::format("it goes from {} to {}", info_of(from).name, info_of(to).name)};
  return scale_of(double{scale_in(op.input())} / scale_in(op.y()));
}

void lower_quantize(const Operation& op) {
  const Scale scale = scale_of_quantize(op);
  lower_rescale(op, scale, op.output());
}

void lower_relu(const Operation& op, float least, float most) {
  op.expect({});
  lower_rescale(op, scale_of(scale_in(op.input()) / scale_in(op.y())), op.output(least, most));
}

// Zero stays zero, so the two sides can be scaled apart and added.
void lower_leaky_relu(const Operation& op) {
  op.expect({});
  const Scale above = scale_of(scale_in(op.input()) / scale_in(op.y()));
  const Scale below = scale_of(scale_in(op.input()) * op.options.factor / scale_in(op.y()));
  const Output y = op.output();
  importer::Builder& graph = op.graph;
  op.give(map(graph, op.centred(), y, [&](TensorId x) {
    const auto side = [&](Range range, Scale scale) {
      return rescale(graph, graph.add(whg1::Clamp{range}, {x}, graph.extent(x)), scale, y);
    };
    return graph.add(whg1::Add{}, {side({0, INT32_MAX}, above), side({INT32_MIN, 0}, below)},
                     graph.extent(x));
  }));
}

// A double's result, rounded to a float, is the same in every C library that we know of.
void lower_logistic(const Operation& op) {
  lower_real_function(op,
                      [](float u) { return 1 / (1 + static_cast<float>(std::exp(double{-u}))); });
}

void lower_tanh(const Operation& op) {
  lower_real_function(op, [](float u) { return static_cast<float>(std::tanh(double{u})); });
}

void lower_hard_swish(const Operation& op) {
  expect_bytes(op);
  const Quantisation x = quantisation_of(op.input());
  const float fine = x.scale / 128;
  const Scale to_output = scale_of(fine / scale_in(op.y()));
  const Scale to_gate = scale_of(fine / (3.0F / 32768));
  require(to_output.shift >= 31,
          "its input's scale is 128 times its output's or more, which no kernel takes");
  const auto in_16_bits = [](std::int64_t value) {
    return std::clamp<std::int64_t>(value, -32768, 32767);
  };
  const auto times = [](std::int64_t value, Scale scale) {
    return shift_half_up(value * short_multiplier(scale), 15);
  };
  op.give(look_up(op.graph, op.value(), op.output(), [&](std::int64_t q) {
    const std::int64_t u = 128 * (q - x.zero_point);
    const std::int64_t gate =
        to_gate.shift < 31 ? in_16_bits(2 * times(in_16_bits(u << (30 - to_gate.shift)), to_gate))
                           : shift_half_away(times(u, to_gate), to_gate.shift - 31);
    return shift_half_away(((gate + 32768) >> 1) * times(u, to_output) / 32768,
                           to_output.shift - 31);
  }));
}

}  // namespace wai::tflite
