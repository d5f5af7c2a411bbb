#include "certifier/import/tflite/operation.hpp"

#include <cmath>

#include "report/printable.hpp"

namespace wai::tflite {

std::optional<std::string> why_not_data(const Tensor& tensor) {
  if (tensor.type != Type::int8 && tensor.type != Type::uint8 && tensor.type != Type::int16)
    return fmt::format("it computes in {}, and not in int8, uint8 or int16",
                       info_of(tensor.type).name);
  if (elements_of(tensor.shape) == 0) return "one of its tensors is empty";
  if (tensor.scale_count() != 1 || tensor.zero_points.size() != 1)
    return "one of its tensors has not exactly one scale and one zero point";
  return std::nullopt;
}

Quantisation quantisation_of(const Tensor& tensor) {
  const Quantisation own{tensor.scale(0), tensor.zero_points[0]};
  require(own.scale > 0 && std::isfinite(own.scale),
          "the scale of {} is {}; it must be positive and finite", tensor.words(), own.scale);
  require(info_of(tensor.type).range.holds(own.zero_point),
          "the zero point of {} is {}, which is outside {}", tensor.words(), own.zero_point,
          info_of(tensor.type).name);
  return own;
}

void Operation::expect(const Form& form) const {
  std::vector<const Tensor*> data;
  const auto add = [&](const Tensor& tensor, bool is_data) {
    if (tensor.is_special)
      throw Cut{
          "one of its tensors is variable, sparse, stored in another file or quantised by blocks"};
    if (is_data) data.push_back(&tensor);
    if (!is_data && !tensor.is_constant())
      throw Cut{"an input that must be a constant is computed"};
  };
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (has(i)) add(input(i), form.data.value_or(i) == i);
  }
  for (const ForeignTensorId output : op.outputs) add(tensors_.all[output], true);
  for (const Tensor* tensor : data) {
    if (auto reason = why_not_data(*tensor)) throw Cut{std::move(*reason)};
    if (form.changes_type) continue;
    if (tensor->type != data.front()->type) throw Cut{"its tensors differ in type"};
    if (tensor->type == Type::int16 && tensor->zero_points[0] != 0)
      throw Cut{"an int16 tensor has a zero point"};
  }
  if (options.activation < 0 || options.activation > 3)
    throw Cut{fmt::format("its fused activation, number {}, is no ReLU", options.activation)};
  if (!options.unsupported.empty())
    throw Cut{fmt::format("its option {} is set", options.unsupported)};

  expect_counts(form.least_inputs, form.most_inputs);
  for (const Tensor* tensor : data) {
    quantisation_of(*tensor);
    importer::check_size(tensor->shape);
  }
}

void Operation::expect_counts(std::size_t least_inputs, std::size_t most_inputs) const {
  require(
      op.inputs.size() >= least_inputs && op.inputs.size() <= most_inputs && op.outputs.size() == 1,
      "it has {} and {}, and takes {}{} and 1", report::counted(op.inputs.size(), "input"),
      report::counted(op.outputs.size(), "output"), least_inputs,
      least_inputs == most_inputs ? "" : fmt::format(" to {}", most_inputs));
  for (std::size_t i = 0; i < least_inputs; ++i) require(has(i), "its input {} is left out", i);
}

Value Operation::value(std::size_t position) const {
  const Tensor& tensor = input(position);
  const Range type = info_of(tensor.type).range;
  if (tensor.is_constant())
    return {.shape = tensor.shape, .type = type, .constant = tensor.integers()};
  if (!tensors_.values.contains(tensor.id))
    tensors_.values.emplace(
        tensor.id, graph.input(tensor.id, tensor.shape, type, importer::Builder::Source::cut));
  return tensors_.values.at(tensor.id);
}

Value Operation::centred(std::size_t position) const {
  return graph.offset_by(value(position), quantisation_of(input(position)).zero_point);
}

std::vector<std::int64_t> Operation::indices(std::size_t position) const {
  const Tensor& tensor = input(position);
  if (tensor.type != Type::int32 && tensor.type != Type::int64)
    throw Cut{fmt::format("its input {} is neither int32 nor int64", position)};
  const whg1::IntArray stored = tensor.integers().array;
  graph.spend(static_cast<std::int64_t>(stored.size() * sizeof(std::int64_t)));
  std::vector<std::int64_t> values;
  for (std::size_t i = 0; i < stored.size(); ++i)
    values.push_back(std::clamp<std::int64_t>(stored[i], INT32_MIN, INT32_MAX));
  return values;
}

importer::Output Operation::output() const {
  constexpr std::array<std::pair<float, float>, 4> limits{
      {{-INFINITY, INFINITY}, {0, INFINITY}, {-1, 1}, {0, 6}}};
  const auto [least, most] = limits.at(static_cast<std::size_t>(options.activation));
  return output(least, most);
}

importer::Output Operation::output(float least, float most) const {
  const Quantisation own = quantisation_of(y());
  const Range type = info_of(y().type).range;
  const auto stored = [&](float real) {
    return std::clamp(own.zero_point + nearest_integer(real / own.scale), type.lo, type.hi);
  };
  return {type, own.zero_point, {stored(least), stored(most)}};
}

void Operation::settle_shape(const Shape& shape) const {
  Tensor& tensor = tensors_.all[y().id];
  Shape allowed = tensor.shape;
  for (std::size_t axis = 0; axis < std::min(shape.size(), allowed.size()); ++axis) {
    if (tensor.is_open(axis)) allowed[axis] = shape[axis];
  }
  require(shape == allowed, "it gives the shape {}, but {} is declared as {}",
          whg1::shape_text(shape), tensor.words(), whg1::shape_text(tensor.shape));
  op.origin->shape = tensor.shape = shape;
}

void Operation::give(Value result) const {
  result.expect_computed();
  settle_shape(result.shape);
  tensors_.values.emplace(y().id, std::move(result));
}

void Operation::give_constant(const Shape& shape, whg1::IntArray elements) const {
  settle_shape(shape);
  tensors_.all[y().id].data = elements.bytes();
}

}  // namespace wai::tflite
