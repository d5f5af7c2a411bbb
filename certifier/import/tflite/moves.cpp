// The operators that move or repeat elements, and those that compute a shape.
#include "certifier/import/moves.hpp"

#include <cmath>
#include <numeric>

#include "certifier/import/constants.hpp"
#include "certifier/import/tflite/operators.hpp"

namespace wai::tflite {
namespace {

using importer::Positions;

void pad_with(const Operation& op, std::int64_t stored) {
  const std::vector<std::int64_t> counts = op.indices(1);
  const Shape& shape = op.input().shape;
  require(op.input(1).shape == Shape{std::ssize(shape), 2},
          "its counts have the shape {}; they must have [{}, 2]",
          whg1::shape_text(op.input(1).shape), shape.size());
  require(std::ranges::min(counts) >= 0, "one of its counts is {}; none may be negative",
          std::ranges::min(counts));
  Value x = op.graph.offset_by(op.value(), stored);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    x = take(op.graph, x, axis,
             {-counts[2 * axis], counts[2 * axis] + shape[axis] + counts[2 * axis + 1]});
  op.give(std::move(x));
}

struct Slice {
  std::vector<Positions> positions;  // whose steps may be negative
  Shape shape;
};

Slice slice_of(const Operation& op) {
  const Shape& x = op.input().shape;
  const std::vector<std::int64_t> begins = op.indices(1);
  const std::vector<std::int64_t> ends = op.indices(2);
  const std::vector<std::int64_t> steps = op.indices(3);
  require(
      begins.size() <= x.size() && ends.size() == begins.size() && steps.size() == begins.size(),
      "it has {} begins, {} ends and {} strides for the shape {}", begins.size(), ends.size(),
      steps.size(), whg1::shape_text(x));
  Slice slice;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    const std::int64_t size = x[axis];
    const auto has = [&](std::int32_t mask) {
      return (static_cast<std::uint32_t>(mask) >> axis & 1U) != 0;
    };
    const auto from_start = [&](std::int64_t position) {
      return position < 0 ? position + size : position;
    };
    Positions& own = slice.positions.emplace_back(Positions{0, size});
    if (axis < begins.size() && has(op.options.shrink_axis_mask)) {
      own = {has(op.options.begin_mask) ? 0 : from_start(begins[axis])};
      require(own.start >= 0 && own.start < size, "it takes position {} of an axis of {}",
              begins[axis], size);
      continue;
    }
    if (axis < begins.size()) {
      own.step = steps[axis];
      require(own.step != 0, "its stride on axis {} is 0", axis);
      const auto [first, past] = own.step > 0 ? std::pair<std::int64_t, std::int64_t>(0, size)
                                              : std::pair<std::int64_t, std::int64_t>(size - 1, -1);
      const auto held = [least = std::min(first, past), most = std::max(first, past),
                         &from_start](std::int64_t position) {
        return std::clamp(from_start(position), least, most);
      };
      own.start = has(op.options.begin_mask) ? first : held(begins[axis]);
      const std::int64_t end = has(op.options.end_mask) ? past : held(ends[axis]);
      own.count = (end - own.start + own.step - (own.step > 0 ? 1 : -1)) / own.step;
      require(own.count > 0, "it leaves nothing of axis {}", axis);
    }
    slice.shape.push_back(own.count);
  }
  return slice;
}

// Its inputs must all be constants too, unless only their shapes are read.
void expect_constant_of_int32(const Operation& op, std::size_t least_inputs,
                              std::size_t most_inputs) {
  op.expect_counts(least_inputs, most_inputs);
  if (op.y().type != Type::int32 || op.y().is_special || elements_of(op.y().shape) == 0)
    throw Cut{"it gives no int32 sizes"};
  for (std::size_t i = 0; i < least_inputs; ++i) {
    if (op.input(i).is_special)
      throw Cut{"one of its tensors is variable, sparse or stored in another file"};
    if (!op.input(i).is_constant() && op.op.type() != "SHAPE")
      throw Cut{"an input that must be a constant is computed"};
  }
  if (!op.options.unsupported.empty())
    throw Cut{fmt::format("its option {} is set", op.options.unsupported)};
}

void slice_constant(const Operation& op) {
  expect_constant_of_int32(op, 4, 4);
  const Slice slice = slice_of(op);
  Shape shape = op.input().shape;
  whg1::IntArray elements = op.input().integers().array;
  for (std::size_t axis = 0; axis < slice.positions.size(); ++axis) {
    elements = picked(op.graph, elements, shape, axis, listed(op.graph, slice.positions[axis]));
    shape[axis] = slice.positions[axis].count;
  }
  op.give_constant(slice.shape, elements);
}

// How often a resize repeats each position.
std::int64_t repeats_of(std::int64_t from, std::int64_t to, const Options& options) {
  const bool by_corners = options.aligns_corners && to > 1;
  const float ratio = static_cast<float>(by_corners ? from - 1 : from) /
                      static_cast<float>(by_corners ? to - 1 : to);
  const auto source_of = [&](std::int64_t position) {
    const float at =
        (static_cast<float>(position) + (options.has_half_pixel_centers ? 0.5F : 0)) * ratio;
    return std::min(nearest_integer(options.aligns_corners ? at : std::floor(at)), from - 1);
  };
  const std::int64_t times = to / from;
  // The source never falls, so the two ends of each run decide.
  for (std::int64_t source = 0; source < from; ++source) {
    if (to % from != 0 || source_of(source * times) != source ||
        source_of(source * times + times - 1) != source)
      throw Cut{"it does not repeat each position a whole number of times"};
  }
  return times;
}

}  // namespace

void lower_concatenation(const Operation& op) {
  const std::size_t count = std::max<std::size_t>(op.op.inputs.size(), 1);
  op.expect({count, count, std::nullopt});
  const Quantisation y = quantisation_of(op.y());
  std::vector<Value> values;
  for (std::size_t i = 0; i < count; ++i) {
    const Quantisation x = quantisation_of(op.input(i));
    if (x != y && op.y().type != Type::uint8)
      throw Cut{"an input's scale or zero point differs from its output's"};
    const float ratio = x.scale * (1 / y.scale);
    const auto rescaled = [&](std::int64_t q) {
      return nearest_integer(static_cast<float>(q) * ratio +
                             static_cast<float>(-x.zero_point) * ratio);
    };
    values.push_back(x == y ? op.centred(i)
                            : look_up(op.graph, op.value(i), op.output(), rescaled));
  }
  op.give(concatenate(op.graph, values, axis_in(op.options.axis, values.front().shape.size())));
}

void lower_pad(const Operation& op) {
  op.expect({2, 2});
  pad_with(op, quantisation_of(op.y()).zero_point);
}

void lower_pad_with_value(const Operation& op) {
  op.expect({3, 3});
  const Tensor& value = op.input(2);
  if (value.type != op.y().type) throw Cut{"its tensors differ in type"};
  require(elements_of(value.shape) == 1, "its value has the shape {}; it must be one element",
          whg1::shape_text(value.shape));
  pad_with(op, value.integers()[0]);
}

Shape shape_of_reshape(const Operation& op) {
  const std::string& type = op.op.type();
  op.expect({type == "EXPAND_DIMS" ? 2U : 1U, type == "SQUEEZE" ? 1U : 2U});

  Shape shape = op.y().shape;
  if (type == "RESHAPE" && op.has(1) && op.input(1).type == Type::int32 &&
      op.input(1).shape.size() == 1) {
    shape = op.indices(1);
    require(shape.size() == op.y().shape.size(), "it is given {} sizes, but {} has {} axes",
            shape.size(), op.y().words(), op.y().shape.size());
  }
  return importer::reshaped(op.input().shape, shape);
}

void lower_reshape(const Operation& op) {
  const Shape shape = shape_of_reshape(op);
  op.give(reshape(op.graph, op.value(), shape));
}

void lower_transpose(const Operation& op) {
  op.expect({2, 2});
  const std::vector<std::size_t> order = importer::order_in(op.indices(1), op.input().shape.size());
  op.give(transpose(op.graph, op.value(), order));
}

void lower_strided_slice(const Operation& op) {
  if (op.has(0) && op.input().type == Type::int32) return slice_constant(op);
  op.expect({4, 4});
  const Slice slice = slice_of(op);
  Value x = op.value();
  for (std::size_t axis = 0; axis < slice.positions.size(); ++axis) {
    const Positions& positions = slice.positions[axis];
    if (positions.step < 0 && positions.count > 1) throw Cut{"it has a negative stride"};
    x = take(op.graph, x, axis, positions);
  }
  op.give(x.shape == slice.shape ? x : reshape(op.graph, x, slice.shape));
}

void lower_resize(const Operation& op) {
  op.expect({2, 2});
  const Shape& x = op.input().shape;
  const std::vector<std::int64_t> sizes = op.indices(1);
  require(x.size() == 4 && sizes.size() == 2 && std::ranges::min(sizes) >= 1,
          "it needs a picture of 4 axes, and a height and a width of at least 1");
  op.graph.spend(x[1] + x[2]);
  const std::int64_t rows = repeats_of(x[1], sizes[0], op.options);
  const std::int64_t columns = repeats_of(x[2], sizes[1], op.options);
  op.give(repeat(op.graph, repeat(op.graph, op.value(), 1, rows), 2, columns));
}

void lower_shape(const Operation& op) {
  expect_constant_of_int32(op, 1, 1);
  op.give_constant({std::ssize(op.input().shape)},
                   op.graph.array(op.input().shape, whg1::Width::i32));
}

void lower_pack(const Operation& op) {
  const std::size_t count = std::max<std::size_t>(op.op.inputs.size(), 1);
  expect_constant_of_int32(op, count, count);
  Shape shape = op.input().shape;
  const auto axis =
      shape.begin() + static_cast<std::ptrdiff_t>(axis_in(op.options.axis, shape.size() + 1));
  std::vector<whg1::IntArray> parts;
  for (std::size_t k = 0; k < count; ++k) {
    require(op.input(k).shape == shape, "its inputs 0 and {} differ in shape", k);
    parts.push_back(op.graph.array(op.indices(k), whg1::Width::i32));
  }
  const whg1::IntArray elements = concatenated(op.graph, parts, elements_of({shape.begin(), axis}));
  shape.insert(axis, static_cast<std::int64_t>(count));
  op.give_constant(shape, elements);
}

}  // namespace wai::tflite
