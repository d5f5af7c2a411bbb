// The operators that make a constant.
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

Constant int64_constant(Builder& graph, const Shape& shape, const Numbers& numbers) {
  return {Type::int64, shape, graph.array(numbers, whg1::Width::i64)};
}

Constant float32_constant(Builder& graph, const Shape& shape, const Numbers& bits) {
  return {Type::float32, shape, graph.array(bits, whg1::Width::i32)};
}

Constant cast(Builder& graph, const Constant& x, Type to) {
  const TypeInfo type = info_of(to);
  if (type.bits == 0 || info_of(x.type).bits == 0)
    throw Cut{fmt::format("it casts from or to {}", info_of({}).name)};
  const bool from_real = is_real(x.type);
  const importer::Integers integers = from_real ? importer::Integers() : x.integers();
  if (is_real(to)) {
    return real_constant(graph, to, x.shape, [&](std::size_t i) {
      return from_real ? x.real(i) : static_cast<double>(integers[i]);
    });
  }
  return integer_constant(graph, to, x.shape, [&](std::size_t i) {
    const std::int64_t value = from_real ? rint(std::trunc(x.real(i))) : integers[i];
    if (!type.range.holds(value))
      throw Cut{fmt::format("it casts a value that {} does not hold", type.name)};
    return value;
  });
}

}  // namespace

void lower_constant(Operation& op) {
  require(op.node.attributes.size() == 1, "it has {} attributes; it needs one",
          op.node.attributes.size());
  const auto& [name, value] = *op.node.attributes.begin();
  if (name == "value" && value.tensor) return op.give(op.tensors[*value.tensor]);
  if (name == "value_int") return op.give(int64_constant(op.graph, {}, {value.integer}));
  if (name == "value_ints")
    return op.give(int64_constant(op.graph, {std::ssize(value.integers)}, value.integers));
  if (name == "value_float") return op.give(float32_constant(op.graph, {}, {value.real}));
  if (name == "value_floats")
    return op.give(float32_constant(op.graph, {std::ssize(value.reals)}, value.reals));
  throw Cut{"its value is sparse, or is text"};
}

void lower_shape(Operation& op) {
  const std::optional<Shape> shape = shape_of(op.input());
  if (!shape) throw Cut{"the file does not give the shape of its input"};
  const std::int64_t rank = std::ssize(*shape);
  const std::int64_t start = position_within(op.integer("start", 0), rank);
  const std::int64_t end = std::max(position_within(op.integer("end", rank), rank), start);
  op.give(int64_constant(op.graph, {end - start}, {shape->begin() + start, shape->begin() + end}));
}

void lower_cast(Operation& op) {
  const Type to{op.integer("to", 0)};
  if (to == Type::float32 && is(op.input(), Unknown::Kind::integer_sum))
    return op.give_tail(Unknown::Kind::cast_sum, integers_of(op.input()));
  const auto* constant = std::get_if<Constant>(&op.input());
  if (constant == nullptr) throw Cut{"it casts a value that is no constant"};
  op.give(cast(op.graph, *constant, to));
}

}  // namespace wai::onnx
