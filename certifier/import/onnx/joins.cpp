// Concat and Pad.
#include "certifier/import/constants.hpp"
#include "certifier/import/moves.hpp"
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

constexpr std::int64_t largest_block_before_concat = 1024;

Constant joined_constants(const Operation& op, const Shape& shape, std::size_t axis) {
  const Type type = op.constant(0).type;
  if (info_of(type).bits == 0) throw Cut{fmt::format("it reads {}", info_of(type).name)};
  std::vector<whg1::IntArray> parts;
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    require(op.constant(i).type == type, "its inputs 0 and {} differ in type", i);
    parts.push_back(op.constant(i).elements);
  }
  return {type, shape, concatenated(op.graph, parts, whg1::elements_before(shape, axis))};
}

// A picture whose channels have been shuffled is first put in order, so that the graph can join it.
Value joined(Builder& graph, std::vector<Value> values, std::size_t axis) {
  const std::int64_t offset = values.front().offset;
  for (Value& one : values) {
    const importer::Layout usual = graph.placing.usual_layout(one.shape);
    if (one.shape.size() == 4 && one.layout() != nullptr &&
        !dim_of(*one.layout(), one.shape, axis) &&
        extent_of(blocks_between(*one.layout(), usual).to).elements() <=
            largest_block_before_concat)
      one = arranged(graph, one, usual);
    one = graph.offset_by(one, offset);
  }
  return concatenate(graph, values, axis);
}

Value padded(Builder& graph, Value x, const Numbers& pads, const std::vector<std::size_t>& axes) {
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const std::int64_t before = pads[axes[k]];
    x = take(graph, x, k, {-before, before + x.shape[k] + pads[axes.size() + axes[k]]});
  }
  return x;
}

}  // namespace

void lower_concat(Operation& op) {
  require(!op.inputs.empty() && op.has("axis"), "it needs an input and an axis");
  const bool are_constants = op.input_as<Constant>() != nullptr;
  std::vector<Shape> shapes;
  std::vector<Activation> operands;
  for (std::size_t i = 0; i < op.inputs.size(); ++i)
    shapes.push_back(are_constants ? op.constant(i).shape
                                   : value_of(operands.emplace_back(op.activation(i))).shape);
  const std::size_t axis = axis_in(op.integer("axis", 0), shapes.front().size());
  const Shape shape = importer::concatenated(shapes, axis);
  if (are_constants) return op.give(joined_constants(op, shape, axis));

  Activation all = operands.front();
  std::vector<Value> values;
  bool are_alike = true;
  for (const Activation& one : operands) {
    require(
        one.scaled.has_value() == all.scaled.has_value() && (one.scaled || one.type == all.type),
        "its inputs differ in type");
    are_alike = are_alike && one.scaled == all.scaled;
    all.past = std::max(all.past, one.past);
    values.push_back(value_of(one));
  }
  if (are_alike) {
    all.value = joined(op.graph, values, axis);
    return op.give(std::move(all));
  }
  std::vector<Pending> pending;
  for (const Activation& one : operands) pending.push_back(pending_of(op, one));
  op.give_pending(shape, [&graph = op.graph, pending, axis](double scale, const Output& y) {
    std::vector<Value> scaled;
    for (const Pending& one : pending) scaled.push_back(one.quantised(scale, y));
    return joined(graph, scaled, axis);
  });
}

void lower_pad(Operation& op) {
  Activation x = op.activation();
  const std::size_t rank = value_of(x).shape.size();
  if (op.text("mode", "constant") != "constant") throw Cut{"its mode is not `constant`"};
  if (op.has(3)) throw Cut{"it has the input `axes`"};
  const Numbers pads = op.integers("pads", 1).value_or(Numbers());
  require(pads.size() == 2 * rank, "it has {} pads for {} axes", pads.size(), rank);
  if (std::ranges::any_of(pads, [](std::int64_t pad) { return pad < 0; }))
    throw Cut{"one of its pads is negative"};
  const double filler = op.real("value", 2, 0);
  if (x.scaled && filler != 0) throw Cut{"it pads real numbers with another value than 0"};
  const std::int64_t stored = x.scaled ? x.scaled->zero_point : rint(filler);
  require(info_of(x.type).range.holds(stored), "it pads with {}, which is outside {}", stored,
          info_of(x.type).name);

  const Value value = op.graph.offset_by(value_of(x), stored);
  std::vector<std::size_t> axes;
  while (axes.size() < rank) axes.push_back(axes.size());
  x.value = rank != 4 ? padded(op.graph, value, pads, axes)
                      : as_picture(op.graph, value, [&](const Value& picture) {
                          return padded(op.graph, picture, pads, {0, 2, 3, 1});
                        });
  op.give(std::move(x));
}

}  // namespace wai::onnx
