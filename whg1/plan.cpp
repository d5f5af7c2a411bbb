#include "whg1/plan.hpp"

#include <fmt/format.h>

#include "whg1/layout.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {
namespace {

// A size whose products cannot wrap.
struct Sides {
  Int128 height = 0;
  Int128 width = 0;
  bool operator==(const Sides&) const = default;
};

Int128 cap(Int128 value, std::string_view what) {
  if (value > size_cap) {
    throw Refusal(Code::too_large, "",
                  fmt::format("{} is {}; the most allowed is {}", what, value, size_cap));
  }
  return value;
}

Sides capped(Sides sides) {
  return {cap(sides.height, "the output's height"), cap(sides.width, "the output's width")};
}

// Each overload applies an operator's caps, then its shape rule, and gives its outputs' size.
class SizeRule {
 public:
  // `scalars` is null at load.
  SizeRule(const Graph& graph, const Plan& plan, const Node& node, const ScalarValues* scalars)
      : graph_(graph), plan_(plan), node_(node), scalars_(scalars), x_(input(0)) {}

  Sides operator()(
      const OneOf<Rescale, Chscale, Lut16, ChunkAdd, Split, Clamp, Relu, Leaky, Igdn, Abs, Fill,
                  LayernormC, L2norm, Softmax, Sigmoid, Elu> auto& /*op*/) const {
    return x_;
  }

  Sides operator()(const Conv& op) const {
    const Int128 height = cap(x_.height + 2 * Int128{op.rows.pad}, "the padded height");
    const Int128 width = cap(x_.width + 2 * Int128{op.columns.pad}, "the padded width");
    require(height >= op.rows.kernel && width >= op.columns.kernel,
            "the {}x{} kernel is larger than the padded {}x{} input", op.rows.kernel,
            op.columns.kernel, height, width);
    return {(height - op.rows.kernel) / op.rows.stride + 1,
            (width - op.columns.kernel) / op.columns.stride + 1};
  }

  Sides operator()(const ConvTranspose& op) const {
    const auto spread = [](Int128 side, const Axis& axis) {
      return (side - 1) * axis.stride + axis.kernel + axis.output_pad;
    };
    const Int128 height = cap(spread(x_.height, op.rows), "the height before padding is cut");
    const Int128 width = cap(spread(x_.width, op.columns), "the width before padding is cut");
    cap(op.out_channels * height * width, "the element count before padding is cut");
    const Sides out{height - 2 * Int128{op.rows.pad}, width - 2 * Int128{op.columns.pad}};
    require(out.height > 0 && out.width > 0, "the padding {}x{} leaves nothing of a {}x{} output",
            op.rows.pad, op.columns.pad, height, width);
    return out;
  }

  Sides operator()(const OneOf<Add, Mul, Concat> auto& /*op*/) const { return common_size(); }

  Sides operator()(const SubposMerge& /*op*/) const {
    const Sides out = capped({2 * x_.height, 2 * x_.width});
    common_size();
    return out;
  }

  Sides operator()(const SubposSplit& /*op*/) const { return divided_by(2); }
  Sides operator()(const PixelUnshuffle& op) const { return divided_by(op.factor); }

  Sides operator()(const PixelShuffle& op) const {
    return capped({x_.height * op.factor, x_.width * op.factor});
  }

  Sides operator()(const PadRep& op) const {
    const auto up = [&](Int128 side) {
      return (side + op.multiple - 1) / op.multiple * op.multiple;
    };
    return capped({up(x_.height), up(x_.width)});
  }

  Sides operator()(const CropTo& /*op*/) const {
    const Sides y = input(1);
    require(y.height <= x_.height && y.width <= x_.width,
            "a {}x{} input cannot be cropped to {}x{}", x_.height, x_.width, y.height, y.width);
    return y;
  }

  Sides operator()(const Crop& op) const {
    return {cropped(op.top, op.height, x_.height), cropped(op.left, op.width, x_.width)};
  }

  Sides operator()(const Gram& op) const {
    common_size();
    return {1, graph_.channels_in(node_) / op.groups};
  }

  Sides operator()(const Apply& op) const {
    const std::uint32_t depth = graph_.channels_in(node_) / op.groups;
    require(x_ == Sides{1, depth}, "the first input is {}x{}; it must be 1x{}", x_.height, x_.width,
            depth);
    return input(1);
  }

 private:
  template <class... Args>
  void require(bool holds, fmt::format_string<Args...> reason, Args&&... args) const {
    if (holds) return;
    throw Refusal(scalars_ == nullptr ? Code::model_mismatch : Code::geometry_mismatch, "",
                  fmt::format(reason, std::forward<Args>(args)...));
  }

  Sides input(std::size_t position) const {
    const Size size = plan_[node_.inputs[position]];
    return {size.height, size.width};
  }

  Sides common_size() const {
    for (std::size_t i = 1; i < node_.inputs.size(); ++i) {
      const Sides other = input(i);
      require(other == x_, "input {} is {}x{}, but the first is {}x{}", i, other.height,
              other.width, x_.height, x_.width);
    }
    return x_;
  }

  Sides divided_by(std::uint32_t factor) const {
    require(x_.height % factor == 0 && x_.width % factor == 0,
            "{} does not divide both sides of the {}x{} input", factor, x_.height, x_.width);
    return {x_.height / factor, x_.width / factor};
  }

  Int128 cropped(const Operand& start_operand, const Operand& length_operand, Int128 side) const {
    Int128 start = 0;
    Int128 length = 0;
    if (scalars_ != nullptr) {
      start = value_of(start_operand, *scalars_);
      length = value_of(length_operand, *scalars_);
    } else {
      if (const auto* constant = std::get_if<std::int64_t>(&start_operand)) start = *constant;
      length = graph_.range_of(length_operand).hi;
      if (std::holds_alternative<ScalarId>(length_operand)) length = std::min(length, side - start);
    }
    require(start >= 0 && length >= 1 && start + length <= side,
            "a crop of length {} from {} does not lie in a side of {}", length, start, side);
    return length;
  }

  const Graph& graph_;
  const Plan& plan_;
  const Node& node_;
  const ScalarValues* scalars_;
  Sides x_;
};

void plan_nodes(const Graph& graph, const ScalarValues* scalars, Plan& plan) {
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const Node& node = graph.nodes[id];
    try {
      const Sides out = std::visit(SizeRule(graph, plan, node, scalars), node.op);
      for (const TensorId output : node.outputs) {
        check_elements(graph, output, out.height, out.width);
        plan[output] = {static_cast<std::uint32_t>(out.height),
                        static_cast<std::uint32_t>(out.width)};
      }
    } catch (const Refusal& refusal) {
      throw refusal.within(place_of(id, node));
    }
  }
}

void check_unsized(const Graph& graph) {
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const Node& node = graph.nodes[id];
    if (std::holds_alternative<Gram>(node.op) || std::holds_alternative<L2norm>(node.op) ||
        std::holds_alternative<Softmax>(node.op)) {
      throw Refusal(Code::model_mismatch, place_of(id, node),
                    "its bounds depend on the size, so every input needs a maximum size");
    }
  }
}

}  // namespace

void check_elements(const Graph& graph, TensorId tensor, Int128 height, Int128 width) {
  const std::uint32_t channels = graph.tensors[tensor].channels;
  if (channels * height * width > graph.max_elements) {
    throw Refusal(Code::too_large, "",
                  fmt::format("tensor {} has {}x{}x{} elements; max_elems is {}", tensor.value,
                              channels, height, width, graph.max_elements));
  }
}

std::int64_t value_of(const Operand& operand, const ScalarValues& scalars) {
  const auto* scalar = std::get_if<ScalarId>(&operand);
  return scalar != nullptr ? scalars[*scalar] : std::get<std::int64_t>(operand);
}

Plan plan_at_load(const Graph& graph) {
  Plan plan(graph.tensors.size());
  if (!graph.sized()) {
    check_unsized(graph);
    return plan;
  }
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const Input& input = graph.inputs[i];
    try {
      check_elements(graph, input.tensor, input.max_size.height, input.max_size.width);
    } catch (const Refusal& refusal) {
      throw refusal.within(fmt::format("input {}, byte {}", i, layout::input_offset(graph, i)));
    }
    plan[input.tensor] = input.max_size;
  }
  plan_nodes(graph, nullptr, plan);
  return plan;
}

Plan plan_decode(const Graph& graph, std::span<const Size> input_sizes,
                 const ScalarValues& scalars) {
  Plan plan(graph.tensors.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    plan[graph.inputs[i].tensor] = input_sizes[i];
  }
  plan_nodes(graph, &scalars, plan);
  return plan;
}

}  // namespace wai::whg1
