#include "whg1/graph_rules.hpp"

#include <fmt/format.h>

#include "whg1/layout.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {
namespace {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... args) {
  throw Refusal(Code::model_mismatch, "", fmt::format(reason, std::forward<Args>(args)...));
}

// Each overload checks an operator's conditions on channels and gives its outputs' channel count.
class ChannelRule {
 public:
  ChannelRule(const Graph& graph, const Node& node)
      : graph_(graph), node_(node), channels_(graph.channels_in(node)) {}

  Int128 operator()(
      const OneOf<Rescale, Lut16, Clamp, Relu, Leaky, PadRep, CropTo, Igdn, Abs, Crop, SubposSplit,
                  LayernormC, L2norm, Softmax, Sigmoid, Elu> auto& /*op*/) const {
    return channels_;
  }

  Int128 operator()(const Convolution auto& op) const { return op.out_channels; }
  Int128 operator()(const Fill& /*op*/) const { return graph_.channels_out(node_); }
  Int128 operator()(const OneOf<Add, SubposMerge> auto& /*op*/) const { return common_channels(); }
  Int128 operator()(const ChunkAdd& /*op*/) const { return divided_by(2, "2"); }
  Int128 operator()(const PixelShuffle& op) const { return divided_by(square(op.factor), "r^2"); }
  Int128 operator()(const PixelUnshuffle& op) const { return channels_ * square(op.factor); }

  Int128 operator()(const Chscale& op) const {
    const Range rows = graph_.scalars[op.scalar];
    if (rows.lo < 0 || rows.hi >= op.rows) {
      refuse("scalar {} has the range [{}, {}], but M has only the rows 0 to {}", op.scalar.value,
             rows.lo, rows.hi, op.rows - 1);
    }
    return channels_;
  }

  Int128 operator()(const Concat& /*op*/) const {
    Int128 sum = 0;
    for (const TensorId input : node_.inputs) sum += graph_.tensors[input].channels;
    return sum;
  }

  Int128 operator()(const Split& op) const {
    if (Int128{op.start} + op.count > channels_) {
      refuse("start {} and count {} pass the input's {} channels", op.start, op.count, channels_);
    }
    return op.count;
  }

  Int128 operator()(const Mul& /*op*/) const {
    return graph_.channels_in(node_, 1) == 1 ? channels_ : common_channels();
  }

  Int128 operator()(const OneOf<Gram, Apply> auto& op) const {
    divided_by(op.groups, "groups");
    return common_channels();
  }

 private:
  static Int128 square(std::uint32_t factor) { return Int128{factor} * factor; }

  Int128 divided_by(Int128 divisor, std::string_view name) const {
    if (channels_ % divisor != 0) {
      refuse("the input's {} channels are no multiple of {} (= {})", channels_, name, divisor);
    }
    return channels_ / divisor;
  }

  Int128 common_channels() const {
    for (const TensorId input : node_.inputs) {
      const std::uint32_t channels = graph_.tensors[input].channels;
      if (channels != channels_) {
        refuse("tensor {} has {} channels, but the first input has {}", input.value, channels,
               channels_);
      }
    }
    return channels_;
  }

  const Graph& graph_;
  const Node& node_;
  Int128 channels_;
};

void check_channels(const Graph& graph, const Node& node) {
  const Int128 channels = std::visit(ChannelRule(graph, node), node.op);
  for (const TensorId output : node.outputs) {
    if (graph.tensors[output].channels != channels) {
      refuse("output tensor {} declares {} channels, but the operator gives {}", output.value,
             graph.tensors[output].channels, channels);
    }
  }
}

void check_exponents(const Graph& graph, const Node& node) {
  const auto expect = [&](const std::vector<TensorId>& tensors, std::int8_t exponent,
                          std::string_view source) {
    for (const TensorId tensor : tensors) {
      if (graph.tensors[tensor].exponent != exponent) {
        refuse("tensor {} has the exponent {}, but {} is {}", tensor.value,
               graph.tensors[tensor].exponent, source, exponent);
      }
    }
  };
  if (const auto* lut = std::get_if<Lut16>(&node.op)) {
    expect(node.inputs, lut->in_exponent, "e_in");
    expect(node.outputs, lut->out_exponent, "e_out");
  } else if (std::holds_alternative<Add>(node.op) || std::holds_alternative<Concat>(node.op) ||
             std::holds_alternative<ChunkAdd>(node.op)) {
    const std::int8_t first = graph.tensors[node.inputs.front()].exponent;
    expect(node.inputs, first, "the first input's");
    expect(node.outputs, first, "the first input's");
  }
}

void check_state(const Graph& graph, const Input& input) {
  const TensorDecl& tensor = graph.tensors[input.tensor];
  if (input.source >= graph.outputs.size()) {
    refuse("src is {}, but the graph has {} output(s)", input.source, graph.outputs.size());
  }
  const std::uint32_t channels = graph.tensors[graph.outputs[input.source]].channels;
  if (channels != tensor.channels) {
    refuse("the state has {} channels, but output {} has {}", tensor.channels, input.source,
           channels);
  }
  if (!tensor.range.holds(input.initial)) {
    refuse("init {} is outside the tensor's range [{}, {}]", input.initial, tensor.range.lo,
           tensor.range.hi);
  }
}

void check_input(const Graph& graph, std::size_t position) {
  const Input& input = graph.inputs[position];
  if (graph.tensors[input.tensor].policy == Policy::derived) {
    refuse("tensor {} is derived; an input needs the saturate or check policy", input.tensor.value);
  }
  if ((input.max_size.height != 0) != graph.sized()) {
    refuse("max_h is {}, but input 0 is {}; all inputs or none must have a maximum size",
           input.max_size.height, graph.sized() ? "sized" : "unsized");
  }
  if (input.kind == InputKind::state) {
    if (position == 0) refuse("it is a state input; the first input must be a data input");
    check_state(graph, input);
  }
}

class Definitions {
 public:
  explicit Definitions(const Graph& graph) : defined_(graph.tensors.size()) {}

  bool has(TensorId tensor) const { return defined_[tensor.value]; }

  void define(TensorId tensor) {
    if (has(tensor)) refuse("tensor {} is defined twice", tensor.value);
    defined_[tensor.value] = true;
  }

  void run(const Node& node) {
    for (const TensorId input : node.inputs) {
      if (!has(input)) refuse("tensor {} is read before it is defined", input.value);
    }
    for (const TensorId output : node.outputs) define(output);
  }

 private:
  std::vector<bool> defined_;
};

}  // namespace

void check_graph_rules(const Graph& graph) {
  Definitions definitions(graph);
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    try {
      definitions.define(graph.inputs[i].tensor);
      check_input(graph, i);
    } catch (const Refusal& refusal) {
      throw refusal.within(fmt::format("input {}, byte {}", i, layout::input_offset(graph, i)));
    }
  }
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const Node& node = graph.nodes[id];
    try {
      definitions.run(node);
      check_channels(graph, node);
      check_exponents(graph, node);
    } catch (const Refusal& refusal) {
      throw refusal.within(place_of(id, node));
    }
  }
  for (TensorId id; id < graph.tensors.end_id(); ++id.value) {
    if (!definitions.has(id)) {
      throw Refusal(Code::model_mismatch,
                    fmt::format("tensor {}, byte {}", id.value, layout::tensor_offset(graph, id)),
                    "no input or node defines it");
    }
  }
}

}  // namespace wai::whg1
