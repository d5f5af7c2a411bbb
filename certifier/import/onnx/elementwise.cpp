// The operators that compute each element from one of each input, and the softmax.
#include "certifier/import/moves.hpp"
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

// Both in one shape and layout, less their zero points.
struct Operands {
  std::pair<Value, Value> values;
  double first_scale;
  double second_scale;
};

std::pair<Value, double> operand_at(const Operation& op, std::size_t position) {
  const auto* weights = op.input_as<Weights>(position);
  if (weights == nullptr)
    return {centred(op.graph, op.scaled(position)), op.scaled(position).scaled.value().scale};
  if (weights->scales->size() != 1) throw Cut{"its constant operand has several scales"};
  if (weights->integers.size() == 0) throw Cut{"one of its tensors is empty"};
  return {{.shape = weights->shape,
           .type = any_int64,
           .constant = importer::Integers{weights->integers}},
          weights->scales->front()};
}

Operands operands_of(const Operation& op) {
  if (op.input_as<Constant>(0) != nullptr || op.input_as<Constant>(1) != nullptr)
    throw Cut{"its constant operand is not quantised"};
  for (const std::size_t position : {0U, 1U}) {
    if (op.input_as<Weights>(position) == nullptr) op.scaled(position);
  }
  op.expect_quantised();
  const auto [first, first_scale] = operand_at(op, 0);
  const auto [second, second_scale] = operand_at(op, 1);
  return {broadcast(op.graph, first, second), first_scale, second_scale};
}

// False unless it goes on from a sum that has been cast to float, or from a dynamic scale.
bool lower_in_floating_point(Operation& op) {
  using Kind = Unknown::Kind;
  for (const std::size_t position : {0U, 1U}) {
    const Held& x = op.input(position);
    const bool by_constant = op.input_as<Constant>(1 - position) != nullptr;
    if (is(x, Kind::cast_sum) && (by_constant || is(op.input(1 - position), Kind::dynamic_scale))) {
      op.give_tail(Kind::cast_sum, integers_of(x));
    } else if (is(x, Kind::dynamic_scale) && by_constant && op.node.is({"Mul"})) {
      op.omitted = Omitted::Kind::end;
      op.give(Unknown{Kind::dynamic_scale});
    }
  }
  return !op.results.empty();
}

void lower_sum_of_two(Operation& op, std::int64_t second_sign) {
  constexpr double fine = 4096;
  const Operands both = operands_of(op);
  op.give_pending(both.values.first.shape, [&graph = op.graph, both, second_sign](double scale,
                                                                                  const Output& y) {
    const auto scaled = [&](TensorId x, double ratio) {
      return graph.add(whg1::Rescale{requant_by(graph, std::array{ratio})}, {x}, graph.extent(x));
    };
    Value sum = both.values.first;
    const TensorId first = scaled(sum.tensor(), both.first_scale / scale * fine);
    TensorId second = scaled(both.values.second.tensor(), both.second_scale / scale * fine);
    if (second_sign != 1) second = graph.affine(second, second_sign);
    sum.parts.front().tensor = graph.add(whg1::Add{}, {first, second}, graph.extent(first));
    return requantised(graph, sum, std::array{1 / fine}, y);
  });
}

void give_clipped(Operation& op, double least, double most) {
  Pending x =
      op.input_as<Pending>() != nullptr ? *op.input_as<Pending>() : pending_of(op, op.scaled());
  op.expect_quantised();
  if (std::isnan(least) || std::isnan(most)) throw Cut{"one of its limits is not a number"};
  for (double* limit : {&x.low, &x.high}) *limit = std::min(std::max(*limit, least), most);
  x.sum.reset();
  op.give(std::move(x));
}

void lower_function(Operation& op, const std::function<double(double)>& function) {
  const Activation& x = op.scaled();
  if (info_of(x.type).bits != 8) throw Cut{"it reads 16-bit activations"};
  const Value& value = value_of(x);
  op.give_pending(value.shape, [&graph = op.graph, value, own = x.scaled.value(), function](
                                   double scale, Output y) {
    // A table's entries have 16 signed bits.
    const std::int64_t moved =
        y.type.hi - y.type.lo > INT16_MAX ? y.zero_point - (y.type.lo - INT16_MIN) : 0;
    y.zero_point -= moved;
    return look_up(graph, value, y, [&](std::int64_t q) {
      return rint(function(static_cast<double>(q - own.zero_point) * own.scale) / scale) + moved;
    });
  });
}

double finite(const Operation& op, std::string_view name, float otherwise) {
  const double value = op.real(name, otherwise);
  if (!std::isfinite(value)) throw Cut{fmt::format("its `{}` is not finite", name)};
  return value;
}

}  // namespace

void lower_add(Operation& op) {
  if (!lower_in_floating_point(op) && !lower_added_bias(op)) lower_sum_of_two(op, 1);
}

void lower_sub(Operation& op) { lower_sum_of_two(op, -1); }

void lower_mul(Operation& op) {
  if (lower_in_floating_point(op)) return;
  const Operands both = operands_of(op);
  op.give_pending(
      both.values.first.shape, [&graph = op.graph, both](double scale, const Output& y) {
        const whg1::Mul mul{
            requant_by(graph, std::array{both.first_scale * both.second_scale / scale})};
        return map(graph, both.values.first, y, [&](TensorId x) {
          return graph.add(mul, {x, both.values.second.tensor()}, graph.extent(x),
                           {.zero_point = y.zero_point});
        });
      });
}

void lower_relu(Operation& op) {
  if (op.input_as<Pending>() != nullptr) return give_clipped(op, 0, INFINITY);
  Activation x = op.scaled();
  x.past = std::max(x.past, Activation::Past::rectified);
  if (x.value) {
    x.value = centred(op.graph, x);
    for (Value::Part& part : x.value->parts)
      part.tensor = op.graph.add(whg1::Relu{}, {part.tensor}, op.graph.extent(part.tensor));
  }
  op.give(std::move(x));
}

void lower_clip(Operation& op) {
  const double least = op.real("min", 1, -INFINITY);
  give_clipped(op, least, op.real("max", 2, INFINITY));
}

void lower_sigmoid(Operation& op) {
  lower_function(op, [](double x) { return 1 / (1 + std::exp(-x)); });
}

void lower_tanh(Operation& op) {
  lower_function(op, [](double x) { return std::tanh(x); });
}

void lower_leaky_relu(Operation& op) {
  lower_function(op,
                 [alpha = finite(op, "alpha", 0.01F)](double x) { return x < 0 ? x * alpha : x; });
}

void lower_hard_sigmoid(Operation& op) {
  const double alpha = finite(op, "alpha", 0.2F);
  lower_function(op, [alpha, beta = finite(op, "beta", 0.5F)](double x) {
    return std::clamp(x * alpha + beta, 0.0, 1.0);
  });
}

void lower_hard_swish(Operation& op) {
  lower_function(op, [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); });
}

void lower_softmax(Operation& op) {
  if (!op.wiring.ends_the_model(op.node.outputs.front().value()))
    throw Cut{"the model computes on from its result"};
  if (const auto shape = shape_of(op.input()); shape && op.has("axis"))
    axis_in(op.integer("axis", 0), shape->size());
  op.give_tail(Unknown::Kind::after_softmax, integers_of(op.input()));
}

}  // namespace wai::onnx
