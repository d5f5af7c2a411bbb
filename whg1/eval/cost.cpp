#include "whg1/eval/cost.hpp"

#include <fmt/format.h>

#include "whg1/refusal.hpp"

namespace wai::whg1 {
namespace {

// Rounding, dividing and storing one element take about as long as this many terms of a sum.
constexpr UInt128 operations_per_element = 10;

// The most terms that one output element sums.
struct Terms {
  UInt128 channels;
  Size size;

  UInt128 operator()(const Conv& op) const {
    return channels / op.groups * std::min(op.rows.kernel, size.height) *
           std::min(op.columns.kernel, size.width);
  }
  UInt128 operator()(const ConvTranspose& op) const {
    const auto taps = [](const Axis& axis, std::uint32_t side) {
      return std::min((axis.kernel - 1) / axis.stride + 1, side);
    };
    return channels * taps(op.rows, size.height) * taps(op.columns, size.width);
  }
  UInt128 operator()(const Gram& /*op*/) const { return UInt128{size.height} * size.width; }
  UInt128 operator()(const Apply& op) const { return channels / op.groups; }
  UInt128 operator()(const Igdn& /*op*/) const { return channels; }
  UInt128 operator()(const OneOf<Rescale, Chscale, Lut16, Add, Concat, ChunkAdd, Split,
                                 PixelShuffle, PixelUnshuffle, Clamp, Relu, Leaky, PadRep, CropTo,
                                 Mul, Abs, Crop, SubposSplit, SubposMerge, Fill, LayernormC, L2norm,
                                 Softmax, Sigmoid, Elu> auto& /*op*/) const {
    return 0;
  }
};

UInt128 elements_of(const Graph& graph, const Plan& plan, TensorId tensor) {
  return UInt128{graph.tensors[tensor].channels} * plan[tensor].height * plan[tensor].width;
}

// The most elements that are alive at once, when `handed_over` are copied at the end.
UInt128 peak_elements(const Graph& graph, const Plan& plan, UInt128 handed_over) {
  const Table<TensorId, NodeId> last_use = last_uses(graph);
  Table<NodeId, UInt128> freed(graph.nodes.size() + 1);
  for (TensorId id; id < graph.tensors.end_id(); ++id.value) {
    freed[last_use[id]] += elements_of(graph, plan, id);
  }
  UInt128 alive = 0;
  for (const Input& input : graph.inputs) alive += elements_of(graph, plan, input.tensor);
  UInt128 peak = 0;
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const Node& node = graph.nodes[id];
    for (const TensorId output : node.outputs) alive += elements_of(graph, plan, output);
    const bool copies_input =
        holds_alternative<Conv>(node.op) || holds_alternative<ConvTranspose>(node.op);
    peak = std::max(peak, alive + (copies_input ? elements_of(graph, plan, node.inputs[0]) : 0));
    alive -= freed[id];
  }
  return std::max(peak, alive + handed_over);
}

void check_one(std::string_view who_needs, UInt128 needed, UInt128 limit, std::string_view what,
               std::string_view flag) {
  if (needed <= limit) return;
  throw Refusal(
      fmt::format("{} {} {}, and this program's limit is {}. The standard "
                  "allows it; {} raises the limit",
                  who_needs, needed, what, limit, flag));
}

}  // namespace

UInt128 operations_of(const Graph& graph, const Node& node, Size in, Size out) {
  const UInt128 terms = std::visit(Terms{graph.channels_in(node), in}, node.op);
  return UInt128{graph.channels_out(node)} * out.height * out.width * node.outputs.size() *
         (terms + operations_per_element);
}

Cost cost_of(const Graph& graph, const Plan& plan) {
  Cost cost;
  for (const TensorId output : graph.outputs) {
    cost.output_elements += elements_of(graph, plan, output);
  }
  // The state is held through the decode, and replaced only when it completes.
  UInt128 old_state = 0;
  UInt128 new_state = 0;
  for (const Input& input : graph.inputs) {
    cost.operations += elements_of(graph, plan, input.tensor);
    if (input.kind != InputKind::state) continue;
    old_state += elements_of(graph, plan, input.tensor);
    new_state += elements_of(graph, plan, graph.outputs[input.source]);
  }
  for (const Node& node : graph.nodes) {
    for (const TensorId input : node.inputs) cost.operations += elements_of(graph, plan, input);
    cost.operations += operations_of(graph, node, plan[node.inputs[0]], plan[node.outputs[0]]);
  }
  cost.peak_bytes = sizeof(std::int64_t) *
                    (old_state + peak_elements(graph, plan, cost.output_elements + new_state));
  return cost;
}

void check_cost(const Cost& cost, const Cost& limit, std::string_view who_needs) {
  check_one(who_needs, cost.operations, limit.operations, "operations", "--max-operations");
  check_one("the decode needs", cost.peak_bytes, limit.peak_bytes, "bytes of memory",
            "--max-memory");
  check_one("the decode needs", cost.output_elements, limit.output_elements, "output elements",
            "--max-output");
}

}  // namespace wai::whg1
