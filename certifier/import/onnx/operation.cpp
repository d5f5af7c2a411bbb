#include "certifier/import/onnx/operation.hpp"

namespace wai::onnx {
namespace {

Numbers held_within_40_bits(Builder& graph, std::size_t size, const auto& all) {
  constexpr std::int64_t most = std::int64_t{1} << 39U;
  graph.spend(static_cast<std::int64_t>(size * sizeof(std::int64_t)));
  Numbers numbers;
  for (std::size_t i = 0; i < size; ++i) numbers.push_back(std::clamp(all[i], -most, most));
  return numbers;
}

std::string_view kind_words(const Held& held) {
  if (is_constant(held)) return "a constant";
  if (std::holds_alternative<Pending>(held)) return "a result that has not been quantised";
  return "a value that is computed in floating point, or by an operator that is not imported";
}

}  // namespace

std::optional<Shape> shape_of(const Held& held) {
  return std::visit(
      []<class Kind>(const Kind& one) -> std::optional<Shape> {
        if constexpr (std::same_as<Kind, Activation>) {
          return one.value ? std::optional(one.value->shape) : std::nullopt;
        } else {
          return one.shape;
        }
      },
      held);
}

std::optional<Value> integers_of(const Held& held) {
  if (const auto* activation = std::get_if<Activation>(&held)) return activation->value;
  if (const auto* unknown = std::get_if<Unknown>(&held)) return unknown->given;
  const auto* pending = std::get_if<Pending>(&held);
  return pending != nullptr && pending->sum && pending->shape ? std::optional(pending->sum->value)
                                                              : std::nullopt;
}

bool is(const Held& held, Unknown::Kind kind) {
  const auto* unknown = std::get_if<Unknown>(&held);
  return unknown != nullptr && unknown->kind == kind;
}

const Held& Operation::input(std::size_t position) const {
  require(has(position), "its input {} is left out", position);
  return *inputs[position];
}

const Constant& Operation::constant(std::size_t position) const {
  const auto* constant = std::get_if<Constant>(&input(position));
  if (constant == nullptr) throw Cut{"an input that must be a constant is computed"};
  return *constant;
}

const Activation& Operation::activation(std::size_t position) const {
  const auto* x = std::get_if<Activation>(&input(position));
  if (x == nullptr) throw Cut{fmt::format("it reads {}", kind_words(input(position)))};
  return *x;
}

const Activation& Operation::scaled(std::size_t position) const {
  if (!activation(position).scaled) throw Cut{"it reads integers that have not been dequantised"};
  return activation(position);
}

std::int64_t Operation::integer(std::string_view name, std::int64_t otherwise) const {
  return has(name) ? held_within_40_bits(graph, 1, &node.attributes.at(name).integer).front()
                   : otherwise;
}

double Operation::real(std::string_view name, double otherwise) const {
  return has(name) ? std::bit_cast<float>(static_cast<std::int32_t>(node.attributes.at(name).real))
                   : otherwise;
}

std::string_view Operation::text(std::string_view name, std::string_view otherwise) const {
  return has(name) ? node.attributes.at(name).text : otherwise;
}

std::optional<Numbers> Operation::integers(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const Numbers& all = node.attributes.at(name).integers;
  return held_within_40_bits(graph, all.size(), all);
}

std::optional<Numbers> Operation::integers(std::string_view name, std::size_t position) const {
  return has(position)
             ? held_within_40_bits(graph, constant(position).size(), constant(position).integers())
             : integers(name);
}

double Operation::real(std::string_view name, std::size_t position, double otherwise) const {
  if (!has(position)) return real(name, otherwise);
  const Constant& one = constant(position);
  require(one.size() == 1, "its `{}` has the shape {}; it must be one element", name,
          whg1::shape_text(one.shape));
  return is_real(one.type) ? one.real(0) : static_cast<double>(one.integers()[0]);
}

void Operation::expect(std::string_view name, double value) const {
  // Of these two fields the file sets one, and the other is 0.
  if (has(name) && real(name, 0) + static_cast<double>(integer(name, 0)) != value)
    throw Cut{fmt::format("its `{}` is not {}", name, value)};
}

void Operation::expect_no(std::string_view name) const {
  if (has(name)) throw Cut{fmt::format("it has the attribute `{}`", name)};
}

void Operation::expect_quantised() const {
  if (!is_quantised)
    throw Cut{"its result is used in floating point, and not only quantised again"};
}

void Operation::give(Held result) {
  const std::optional<Shape> shape = shape_of(result);
  if (shape) check_shape(*shape);
  if (shape && results.empty()) node.origin->shape = *shape;
  results.push_back(std::move(result));
}

void Operation::give_pending(std::optional<Shape> shape,
                             std::function<Value(double, const Output&)> quantised) {
  expect_quantised();
  give(Pending{node.origin, std::move(shape), std::move(quantised)});
}

void Operation::give_tail(Unknown::Kind kind, std::optional<Value> given) {
  omitted = Omitted::Kind::tail;
  give(Unknown{kind, std::move(given)});
}

const Value& value_of(const Activation& x) {
  if (!x.value)
    throw Cut{"its input follows a cut, and the file's value_info does not give its shape"};
  return *x.value;
}

Value centred(Builder& graph, const Activation& x) {
  return graph.offset_by(value_of(x), x.scaled.value().zero_point);
}

}  // namespace wai::onnx
