#include "whg1/expand.hpp"

#include "whg1/builder.hpp"

namespace wai::whg1 {
namespace {

// Flooring by this many bits leaves only the sign of a 64-bit value.
constexpr std::int64_t sign_shift = 63;

template <class Map>
IntArray mapped(GraphBuilder& builder, const IntArray& shifts, Width width, const Map& map) {
  std::vector<std::int64_t> values;
  for (std::size_t i = 0; i < shifts.size(); ++i) values.push_back(map(shifts[i]));
  return builder.array(values, width);
}

// With u = half_up(t * m, 31), the result is half_up(u - 1, s - 31) where u is negative, and
// half_up(u, s - 31) elsewhere. A channel whose shift is at most 31 keeps its u.
void add_in_two_roundings(GraphBuilder& builder, Node node, const Requant& twice) {
  constexpr std::int64_t first = first_of_two_shifts;
  const TensorId output = node.outputs.front();
  const std::uint32_t channels = builder.graph().channels_out(node);

  Requant& once = *requant_of(node.op);
  once.shifts =
      mapped(builder, twice.shifts, Width::i8, [&](auto s) { return std::min(s, first); });
  Requant rest{.rounding = Rounding::half_up,
               .shift_spread = twice.shift_spread,
               .shifts = mapped(builder, twice.shifts, Width::i8,
                                [&](auto s) { return s - std::min(s, first); })};
  if (twice.bias_kind == BiasKind::post) {
    std::swap(once.bias_kind, rest.bias_kind);
    std::swap(once.biases, rest.biases);
  }
  const Requant sign{
      .multiplier_spread = twice.shift_spread,
      .multipliers = mapped(builder, twice.shifts, Width::i32, [&](auto s) { return s > first; }),
      .shifts = builder.single(sign_shift, Width::i8)};

  const TensorId u = builder.node(node.op, node.inputs, channels);
  const TensorId lowered = builder.node(Add{}, {u, builder.then(Rescale{sign})}, channels);
  builder.graph().nodes.add({Rescale{rest}, {lowered}, {output}});
}

}  // namespace

std::size_t expanded_length(const Node& node) {
  const Requant* requant = requant_of(node.op);
  if (requant == nullptr || requant->rounding != Rounding::twice) return 1;
  return std::ranges::max(requant->shifts.bytes()) > first_of_two_shifts ? 4 : 1;
}

Pieces expand(const Graph& graph) {
  GraphBuilder builder;
  builder.graph() = {graph.max_elements, graph.scalars, graph.inputs,
                     graph.outputs,      graph.tensors, {}};
  for (const Node& node : graph.nodes) {
    Node standard = node;
    if (Requant* requant = requant_of(standard.op); requant && requant->rounding == Rounding::twice)
      requant->rounding = Rounding::half_up;
    if (expanded_length(node) == 1) {
      builder.graph().nodes.add(std::move(standard));
    } else {
      add_in_two_roundings(builder, std::move(standard), *requant_of(node.op));
    }
  }
  return std::move(builder).finish();
}

}  // namespace wai::whg1
