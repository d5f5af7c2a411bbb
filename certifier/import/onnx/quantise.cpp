// Into and out of stored integers. ONNX defines this in floating point; the integer steps here are
// our own, and no verdict rests on them.
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

using importer::Scale;

Scale scale_for(double ratio) {
  ratio = std::min(ratio, 0x1p30);
  int exponent = 0;
  std::frexp(ratio, &exponent);
  const int shift = std::min(62, 31 - exponent);
  const std::int64_t multiplier = rint(std::ldexp(ratio, shift));
  return multiplier == std::int64_t{1} << 31U ? Scale{multiplier / 2, shift - 1}
                                              : Scale{multiplier, shift};
}

double scale_in(const Constant& scales, std::size_t index) {
  const double scale = scales.real(index);
  if (!(scale > 0 && std::isfinite(scale)))
    throw Cut{"one of its scales is not positive and finite"};
  return scale;
}

const Constant* zero_points_at(const Operation& op, std::size_t position) {
  return op.has(position) ? &op.constant(position) : nullptr;
}

void require_type(const Constant* zero_points, Type type) {
  require(zero_points == nullptr || zero_points->type == type,
          "its zero point is not of its tensor's type, {}", info_of(type).name);
}

// A scale or a zero point is one value, or one for each position on an axis.
class ByAxis {
 public:
  ByAxis(const Constant* values, const Shape& shape, std::int64_t axis)
      : count(values != nullptr ? values->size() : 1) {
    if (count == 1) return;
    if (values->shape.size() != 1) throw Cut{"its scales or zero points vary along several axes"};
    const std::size_t own = axis_in(axis, shape.size());
    require(std::cmp_equal(count, shape[own]),
            "it has {} scales or zero points for axis {} of the shape {}", count, own,
            whg1::shape_text(shape));
    run = static_cast<std::size_t>(whg1::elements_after(shape, own));
  }

  std::size_t position_for(std::size_t element) const {
    return count == 1 ? 0 : element / run % count;
  }

  std::size_t count;
  std::size_t run = 1;
};

Type type_written_by(const Operation& op) {
  op.expect("block_size", 0);
  const Type stated{op.integer("output_dtype", 0)};
  return op.has(2) ? op.constant(2).type : (stated == Type{} ? Type::uint8 : stated);
}

Constant quantised_constant(const Operation& op, const Constant& x) {
  const Type type = type_written_by(op);
  if (info_of(type).kind != TypeInfo::Kind::integer || type == Type::int64)
    throw Cut{fmt::format("it writes {}", info_of(type).name)};
  const Range range = info_of(type).range;
  const Constant& scales = op.constant(1);
  const Constant* zero_points = zero_points_at(op, 2);
  const ByAxis of_scale(&scales, x.shape, op.integer("axis", 1));
  const ByAxis of_zero(zero_points, x.shape, op.integer("axis", 1));
  const importer::Integers zeros =
      zero_points != nullptr ? zero_points->integers() : importer::Integers();
  return integer_constant(op.graph, type, x.shape, [&](std::size_t i) {
    const double quotient = rounded_to(
        x.type, x.real(i) / rounded_to(x.type, scale_in(scales, of_scale.position_for(i))));
    return std::clamp(
        rint(quotient) + (zero_points != nullptr ? zeros[of_zero.position_for(i)] : 0), range.lo,
        range.hi);
  });
}

// Of the operator's input, or else of its first output.
Activation input_written_by(const Operation& op, Type type) {
  const NameId output = op.node.outputs.front().value();
  const std::optional<Shape> shape = shape_of(op.input());
  return further_input(op, output, shape ? shape : op.wiring.declared_shape(output), type);
}

}  // namespace

Activation further_input(const Operation& op, NameId name, const std::optional<Shape>& shape,
                         Type type) {
  if (!shape || elements_of(*shape) == 0) return {type};
  return {type, op.graph.input(name, *shape, info_of(type).range, Builder::Source::cut)};
}

whg1::Requant requant_by(Builder& graph, std::span<const double> ratios) {
  const bool differ = std::ranges::adjacent_find(ratios, std::not_equal_to()) != ratios.end();
  std::vector<Scale> scales;
  for (const double ratio : differ ? ratios : ratios.first(1)) scales.push_back(scale_for(ratio));
  return requant_of(graph, scales, whg1::Rounding::half_even);
}

Value requantised(Builder& graph, const Value& x, std::span<const double> ratios, const Output& y) {
  return map(graph, x, y, [&](TensorId part) {
    return graph.add(whg1::Rescale{requant_by(graph, ratios)}, {part}, graph.extent(part),
                     {.zero_point = y.zero_point});
  });
}

Pending pending_of(const Operation& op, const Activation& x) {
  return {op.node.origin, shape_of(x), [&graph = op.graph, x](double scale, const Output& y) {
            return requantised(graph, centred(graph, x), std::array{x.scaled.value().scale / scale},
                               y);
          }};
}

Scaling scaling_at(const Operation& op, std::size_t position, Type otherwise) {
  const Constant& scales = op.constant(position);
  const Constant* zero_points = zero_points_at(op, position + 1);
  const Type type = zero_points != nullptr ? zero_points->type : otherwise;
  if (!can_be_stored(type))
    throw Cut{fmt::format("its activations are {}, and not uint8, int8, uint16 or int16",
                          info_of(type).name)};
  if (scales.size() != 1 || (zero_points != nullptr && zero_points->size() != 1))
    throw Cut{"its activations have not exactly one scale and one zero point"};
  return {type, scale_in(scales, 0), zero_points != nullptr ? zero_points->integers()[0] : 0};
}

Scaling scaling_of_quantize(const Operation& op) { return scaling_at(op, 1, type_written_by(op)); }

Weights weights_of(const Operation& op, const Constant& integers, const Constant* scales,
                   const Constant* zero_points, std::int64_t axis) {
  const importer::Integers stored = integers.integers();
  if (integers.size() == 0) throw Cut{"one of its tensors is empty"};
  if (integers.type == Type::int64) throw Cut{"its constant is int64"};
  require_type(zero_points, integers.type);
  const ByAxis of_scale(scales, integers.shape, axis);
  const ByAxis of_zero(zero_points, integers.shape, axis);
  op.graph.spend(static_cast<std::int64_t>((of_scale.count + of_zero.count) * sizeof(double)));

  std::vector<double> each;
  for (std::size_t i = 0; i < of_scale.count; ++i)
    each.push_back(scales != nullptr ? scale_in(*scales, i) : 1);
  if (std::ranges::adjacent_find(each, std::not_equal_to()) == each.end()) each.resize(1);
  Weights weights{integers.shape, stored.array,
                  std::make_shared<const std::vector<double>>(std::move(each)), of_scale.run};

  Numbers zeros;
  for (std::size_t i = 0; i < of_zero.count; ++i)
    zeros.push_back(zero_points != nullptr ? zero_points->integers()[i] : 0);
  const auto [least, most] = std::ranges::minmax(zeros);
  if (least == 0 && most == 0 && !stored.is_unsigned) return weights;
  const Range type = info_of(integers.type).range;
  weights.integers =
      array_of(op.graph, integers.size(), {type.lo - most, type.hi - least},
               [&](std::size_t i) { return stored[i] - zeros[of_zero.position_for(i)]; });
  return weights;
}

Held dequantised(const Operation& op, std::size_t position, std::int64_t axis) {
  op.expect("block_size", 0);
  if (const auto* constant = op.input_as<Constant>(position))
    return weights_of(op, *constant, &op.constant(position + 1), zero_points_at(op, position + 2),
                      axis);
  const auto* unknown = op.input_as<Unknown>(position);
  const bool is_further = unknown != nullptr && op.has(position + 2);
  const Scaling scaling =
      scaling_at(op, position + 1, is_further ? Type{} : op.activation(position).type);
  Activation x = is_further ? further_input(op, unknown->name, unknown->shape, scaling.type)
                            : op.activation(position);
  require(!x.scaled, "its input {} holds real numbers, where it needs integers", position);
  require_type(zero_points_at(op, position + 2), x.type);
  x.scaled = scaling;
  return x;
}

Activation quantised(const Operation& op, const Held& x, const Scaling& y) {
  const auto* activation = std::get_if<Activation>(&x);
  if (activation != nullptr && activation->scaled == y)
    return {y.type, activation->value, {}, activation->past};
  const Pending pending =
      activation != nullptr ? pending_of(op, *activation) : std::get<Pending>(x);
  if (!pending.shape) return {y.type};
  const Range type = info_of(y.type).range;
  const auto stored = [&](double real) {
    return std::clamp(rint(real / y.scale) + y.zero_point, type.lo, type.hi);
  };
  op.graph.begin(pending.op);
  Value value =
      pending.quantised(y.scale, {type, y.zero_point, {stored(pending.low), stored(pending.high)}});
  op.graph.begin(op.node.origin);
  return {y.type, std::move(value), {}, Activation::Past::requantised};
}

void lower_quantize(Operation& op) {
  if (const auto* constant = op.input_as<Constant>())
    return op.give(quantised_constant(op, *constant));
  const Scaling y = scaling_of_quantize(op);
  const bool is_unknown = op.input_as<Unknown>() != nullptr;
  if (is_unknown || (op.input_as<Pending>() == nullptr && op.scaled().is_float_input))
    op.omitted = Omitted::Kind::end;
  op.give(is_unknown ? input_written_by(op, y.type) : quantised(op, op.input(), y));
}

void lower_dequantize(Operation& op) {
  op.give(dequantised(op, 0, op.integer("axis", 1)));
  if (op.input_as<Unknown>() != nullptr || (op.input_as<Activation>() != nullptr &&
                                            op.wiring.is_output(op.node.outputs.front().value())))
    op.omitted = Omitted::Kind::end;
}

void lower_dynamic_quantize(Operation& op) {
  op.omitted = Omitted::Kind::end;
  op.give(input_written_by(op, Type::uint8));
  op.give(Unknown{Unknown::Kind::dynamic_scale});
  op.give(Unknown{Unknown::Kind::dynamic_zero_point});
}

}  // namespace wai::onnx
