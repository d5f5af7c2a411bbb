// The operators that only move or repeat elements. Each is made of three steps, which serve a
// constant, weights and an activation alike.
#include "certifier/import/moves.hpp"

#include <numeric>
#include <set>

#include "certifier/import/constants.hpp"
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

using MoveElements = std::function<whg1::IntArray(whg1::IntArray)>;

Shape shape_to_move(const Operation& op) {
  if (const auto* constant = op.input_as<Constant>();
      constant != nullptr && info_of(constant->type).bits == 0)
    throw Cut{fmt::format("it reads {}", info_of(constant->type).name)};
  return is_constant(op.input()) ? shape_of(op.input()).value() : value_of(op.activation()).shape;
}

// With no `move_elements`, their order stays.
Held moved(Builder& graph, Held x, const Shape& shape,
           const std::function<Value(const Value&)>& move_value,
           const MoveElements& move_elements = {}) {
  check_shape(shape);
  if (auto* constant = std::get_if<Constant>(&x)) {
    if (move_elements) constant->elements = move_elements(constant->elements);
    constant->shape = shape;
    return x;
  }
  if (elements_of(shape) == 0) throw Cut{"one of its tensors is empty"};
  if (auto* activation = std::get_if<Activation>(&x)) {
    importer::check_size(shape);
    activation->value = move_value(value_of(*activation));
    return x;
  }
  auto& weights = std::get<Weights>(x);
  if (move_elements && weights.scales->size() > 1) {
    weights.listed = move_elements(array_of(
        graph, weights.integers.size(), {0, std::ssize(*weights.scales)},
        [&](std::size_t i) { return static_cast<std::int64_t>(weights.scale_position(i)); }));
  }
  if (move_elements) weights.integers = move_elements(weights.integers);
  weights.shape = shape;
  return x;
}

Held reshaped(Builder& graph, const Held& x, const Shape& shape) {
  return moved(graph, x, shape, [&](const Value& value) {
    return value.shape == shape ? value : reshape(graph, value, shape);
  });
}

Held transposed(Builder& graph, const Held& x, const std::vector<std::size_t>& order) {
  const Shape from = shape_of(x).value();
  Shape shape;
  for (const std::size_t axis : order) shape.push_back(from[axis]);
  return moved(
      graph, x, shape, [&](const Value& value) { return transpose(graph, value, order); },
      [&](whg1::IntArray elements) { return importer::transposed(graph, elements, from, order); });
}

Held picked(Builder& graph, const Held& x, std::size_t axis, const Numbers& positions) {
  const Shape from = shape_of(x).value();
  Shape shape = from;
  shape[axis] = std::ssize(positions);
  return moved(
      graph, x, shape, [&](const Value& value) { return pick(graph, value, axis, positions); },
      [&](whg1::IntArray elements) {
        return importer::picked(graph, elements, from, axis, positions);
      });
}

std::set<std::size_t> distinct_axes(const Numbers& axes, std::size_t rank) {
  std::set<std::size_t> distinct;
  for (const std::int64_t axis : axes)
    require(distinct.insert(axis_in(axis, rank)).second, "it names the axis {} twice", axis);
  return distinct;
}

Numbers needed(const Operation& op, std::string_view name, std::size_t position) {
  std::optional<Numbers> numbers = op.integers(name, position);
  require(numbers.has_value(), "it has no `{}`", name);
  return std::move(numbers).value();
}

Shape shape_after_squeeze(const Operation& op, const Shape& x) {
  const std::optional<Numbers> given = op.integers("axes", 1);
  const std::set<std::size_t> axes = distinct_axes(given.value_or(Numbers()), x.size());
  Shape shape;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    require(x[axis] == 1 || !axes.contains(axis),
            "it drops axis {} of the shape {}, which is not 1 long", axis, whg1::shape_text(x));
    if (axes.empty() ? x[axis] != 1 : !axes.contains(axis)) shape.push_back(x[axis]);
  }
  return shape;
}

// Of DepthToSpace and SpaceToDepth.
std::int64_t block_size(const Operation& op, const Shape& x) {
  const std::int64_t size = op.integer("blocksize", 0);
  require(x.size() == 4, "its input has {} axes; it needs 4", x.size());
  require(size >= 1 && size <= whg1::size_cap, "its blocksize is {}", size);
  return size;
}

bool has_channels_outside_blocks(const Operation& op) {
  const std::string_view mode = op.text("mode", "DCR");
  require(mode == "DCR" || mode == "CRD", "its mode, `{}`, is unknown", importer::short_name(mode));
  return mode == "CRD";
}

void expect_repeating_mode(const Operation& op) {
  if (op.text("mode", "nearest") != "nearest") throw Cut{"it interpolates"};
  op.expect_no("axes");
  if (op.text("keep_aspect_ratio_policy", "stretch") != "stretch")
    op.expect_no("keep_aspect_ratio_policy");
  const std::string_view coordinates = op.text("coordinate_transformation_mode", "half_pixel");
  const std::string_view rounding = op.text("nearest_mode", "round_prefer_floor");
  const bool is_centred = coordinates == "half_pixel" || coordinates == "pytorch_half_pixel";
  if (is_centred ? rounding != "round_prefer_floor" && rounding != "round_prefer_ceil"
                 : coordinates != "asymmetric" || rounding != "floor")
    throw Cut{"its coordinates and its nearest_mode do not just repeat each element"};
}

// How often a Resize repeats each position of each axis.
Numbers repeats_of(const Operation& op, const Shape& x) {
  expect_repeating_mode(op);
  const bool has_scales = op.has(2) && op.constant(2).size() != 0;
  if (x.size() != 4 || elements_of(x) == 0 || !(has_scales || op.has(3)))
    throw Cut{"it needs four axes, and its scales as input 2 or its sizes as input 3"};
  const Constant& given = op.constant(has_scales ? 2 : 3);
  require(given.size() == 4, "it is given {} scales or sizes for 4 axes", given.size());
  Numbers repeats;
  for (std::size_t axis = 0; axis < 4; ++axis) {
    const double factor =
        has_scales ? given.real(axis)
                   : static_cast<double>(given.integers()[axis]) / static_cast<double>(x[axis]);
    if (!(factor >= 1 && factor <= (axis < 2 ? 1 : whg1::size_cap)) || factor != std::floor(factor))
      throw Cut{"it does not repeat each row and column a whole number of times"};
    repeats.push_back(rint(factor));
  }
  return repeats;
}

}  // namespace

Shape shape_after_reshape(const Operation& op, const Shape& x) {
  Shape shape = x;
  if (op.node.is({"Reshape"})) {
    shape = needed(op, "shape", 1);
    for (std::size_t axis = 0;
         axis < std::min(shape.size(), x.size()) && op.integer("allowzero", 0) == 0; ++axis) {
      if (shape[axis] == 0) shape[axis] = x[axis];
    }
    shape = importer::reshaped(x, shape);
  } else if (op.node.is({"Flatten"})) {
    const std::int64_t axis = op.integer("axis", 1);
    const auto middle = axis == std::ssize(x)
                            ? x.end()
                            : x.begin() + static_cast<std::ptrdiff_t>(axis_in(axis, x.size()));
    shape = {elements_of({x.begin(), middle}), elements_of({middle, x.end()})};
  } else if (op.node.is({"Squeeze"})) {
    shape = shape_after_squeeze(op, x);
  } else if (op.node.is({"Unsqueeze"})) {
    const Numbers axes = needed(op, "axes", 1);
    check_shape(Shape(x.size() + axes.size()));
    for (const std::size_t axis : distinct_axes(axes, x.size() + axes.size()))
      shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  }
  check_shape(shape);
  return shape;
}

void lower_reshape(Operation& op) {
  op.give(reshaped(op.graph, op.input(), shape_after_reshape(op, shape_to_move(op))));
}

void lower_transpose(Operation& op) {
  const std::size_t rank = shape_to_move(op).size();
  const Numbers reversed =
      listed(op.graph, {static_cast<std::int64_t>(rank) - 1, static_cast<std::int64_t>(rank), -1});
  op.give(transposed(op.graph, op.input(),
                     importer::order_in(op.integers("perm").value_or(reversed), rank)));
}

void lower_slice(Operation& op) {
  const Shape shape = shape_to_move(op);
  const Numbers starts = needed(op, "starts", 1);
  const Numbers ends = needed(op, "ends", 2);
  const Numbers axes = op.integers("axes", 3).value_or(listed(op.graph, {0, std::ssize(starts)}));
  const Numbers steps = op.integers("steps", 4).value_or(Numbers(starts.size(), 1));
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "it has {} starts, {} ends, {} axes and {} steps", starts.size(), ends.size(), axes.size(),
      steps.size());
  distinct_axes(axes, shape.size());
  require(std::ranges::count(steps, 0) == 0, "one of its steps is 0");
  if (std::ranges::any_of(steps, [](std::int64_t step) { return step < 0; }))
    throw Cut{"it has a negative step"};
  Held x = op.input();
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const std::size_t axis = axis_in(axes[k], shape.size());
    const std::int64_t start = position_within(starts[k], shape[axis]);
    const std::int64_t length =
        std::max<std::int64_t>(position_within(ends[k], shape[axis]) - start, 0);
    x = picked(op.graph, x, axis,
               listed(op.graph, {start, (length + steps[k] - 1) / steps[k], steps[k]}));
  }
  op.give(std::move(x));
}

void lower_split(Operation& op) {
  const Shape shape = shape_to_move(op);
  const std::size_t axis = axis_in(op.integer("axis", 0), shape.size());
  const std::int64_t outputs = std::ssize(op.node.outputs);
  Numbers even(op.node.outputs.size(), (shape[axis] + outputs - 1) / outputs);
  even.back() = shape[axis] - (outputs - 1) * even.front();
  const Numbers sizes = op.integers("split", 1).value_or(even);
  require(std::ssize(sizes) == outputs && std::ranges::min(sizes) >= 0 &&
              std::reduce(sizes.begin(), sizes.end()) == shape[axis],
          "its sizes do not part an axis of {} among {} outputs", shape[axis], outputs);
  for (std::int64_t start = 0; const std::int64_t size : sizes) {
    const Numbers positions = listed(op.graph, {std::exchange(start, start + size), size});
    op.give(size == 0 && op.input_as<Constant>() == nullptr
                ? Unknown()
                : picked(op.graph, op.input(), axis, positions));
  }
}

void lower_gather(Operation& op) {
  Shape shape = shape_to_move(op);
  const std::size_t axis = axis_in(op.integer("axis", 0), shape.size());
  const Shape& of_indices = op.constant(1).shape;
  Numbers indices = needed(op, "indices", 1);
  for (std::int64_t& index : indices) {
    require(index >= -shape[axis] && index < shape[axis], "it takes position {} of an axis of {}",
            index, shape[axis]);
    index = position_within(index, shape[axis]);
  }
  shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis)), of_indices.begin(),
               of_indices.end());
  op.give(reshaped(op.graph, picked(op.graph, op.input(), axis, indices), shape));
}

void lower_depth_to_space(Operation& op) {
  const Shape x = shape_to_move(op);
  const std::int64_t r = block_size(op, x);
  require(x[1] % (r * r) == 0, "its {} channels do not fill blocks of {} by {}", x[1], r, r);
  const std::int64_t channels = x[1] / (r * r);
  Builder& graph = op.graph;
  const Held blocks =
      has_channels_outside_blocks(op)
          ? transposed(graph, reshaped(graph, op.input(), {x[0], channels, r, r, x[2], x[3]}),
                       {0, 1, 4, 2, 5, 3})
          : transposed(graph, reshaped(graph, op.input(), {x[0], r, r, channels, x[2], x[3]}),
                       {0, 3, 4, 1, 5, 2});
  op.give(reshaped(graph, blocks, {x[0], channels, x[2] * r, x[3] * r}));
}

void lower_space_to_depth(Operation& op) {
  using Order = std::vector<std::size_t>;
  const Shape x = shape_to_move(op);
  const std::int64_t r = block_size(op, x);
  require(x[2] % r == 0 && x[3] % r == 0, "its blocksize, {}, does not divide the sides of {}", r,
          whg1::shape_text(x));
  const Held blocks = transposed(
      op.graph, reshaped(op.graph, op.input(), {x[0], x[1], x[2] / r, r, x[3] / r, r}),
      has_channels_outside_blocks(op) ? Order{0, 1, 3, 5, 2, 4} : Order{0, 3, 5, 1, 2, 4});
  op.give(reshaped(op.graph, blocks, {x[0], elements_of({x[1], r, r}), x[2] / r, x[3] / r}));
}

void lower_resize(Operation& op) {
  const Shape x = shape_to_move(op);
  const Numbers repeats = repeats_of(op, x);
  Builder& graph = op.graph;
  op.give(moved(
      graph, op.input(), {x[0], x[1], x[2] * repeats[2], x[3] * repeats[3]},
      [&](const Value& value) {
        return as_picture(graph, value, [&](const Value& picture) {
          return repeat(graph, repeat(graph, picture, 1, repeats[2]), 2, repeats[3]);
        });
      },
      [&](whg1::IntArray elements) {
        const std::int64_t lines = x[0] * x[1] * x[2];
        elements = importer::picked(graph, elements, {lines * x[3], 1}, 1,
                                    listed(graph, {0, repeats[3], 0}));
        return importer::picked(graph, elements, {lines, 1, x[3] * repeats[3]}, 1,
                                listed(graph, {0, repeats[2], 0}));
      }));
}

}  // namespace wai::onnx
