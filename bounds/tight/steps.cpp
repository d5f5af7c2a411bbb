#include "bounds/tight/steps.hpp"

#include <limits>

namespace wai::bounds {
namespace {

constexpr std::uint32_t most_channels = 1U << 14U;

// Empty unless every interval fits 64 bits.
std::vector<Range> narrowed(const ChannelIntervals& intervals) {
  if (intervals.channels() == 0 || intervals.hull().bits() > Bits{64}) return {};
  std::vector<Range> ranges;
  for (const auto& [channels, interval] : intervals.runs()) {
    ranges.insert(ranges.end(), channels.count,
                  {static_cast<std::int64_t>(interval.lo.small()),
                   static_cast<std::int64_t>(interval.hi.small())});
  }
  return ranges;
}

ByReach<Range> narrowed(const ChannelIntervals& inside, const ChannelIntervals& anywhere) {
  ByReach<Range> ranges{narrowed(inside), narrowed(anywhere)};
  return ranges.inside.empty() || ranges.anywhere.empty() ? ByReach<Range>{} : ranges;
}

// The results of a node, or one of its intermediates.
ChannelIntervals by_channel(const NodeProof& proof, std::optional<Key> key) {
  ChannelIntervals intervals;
  for (const ChannelProof& run : proof.runs) {
    const Interval* interval = key ? run.intermediates.find(*key) : &run.result;
    if (interval == nullptr) return {};
    intervals.append(run.channels.count, *interval);
  }
  return intervals;
}

template <class Make>
ByReach<Bend> bends(const ByReach<Range>& ranges, const Make& make) {
  ByReach<Bend> all;
  for (const Range range : ranges.inside) all.inside.push_back(make(range));
  for (const Range range : ranges.anywhere) all.anywhere.push_back(make(range));
  return all;
}

ByReach<Bend> clamps(const ByReach<Range>& ranges, Range limits) {
  return bends(ranges, [&](Range range) {
    return Bend(range, {limits.lo, limits.hi},
                [&](std::int64_t x) { return std::clamp(x, limits.lo, limits.hi); });
  });
}

constexpr Range not_negative{0, std::numeric_limits<std::int64_t>::max()};
constexpr Range not_positive{std::numeric_limits<std::int64_t>::min(), 0};

// The node's results fit 64 bits over `x`.
ByReach<Bend> function_of(const whg1::Operator& op, const ByReach<Range>& x) {
  if (std::holds_alternative<whg1::Relu>(op)) return clamps(x, not_negative);
  if (const auto* clamp = std::get_if<whg1::Clamp>(&op)) return clamps(x, clamp->range);
  std::optional<whg1::Leaky> leaky;
  if (std::holds_alternative<whg1::Abs>(op)) leaky = {.slope = -1};
  if (const auto* given = std::get_if<whg1::Leaky>(&op)) leaky = *given;
  if (!leaky) return {};
  const auto f = [op = *leaky](std::int64_t v) {
    return v >= 0 ? v : Form::narrowed((Int128{v} * op.slope) >> op.shift);
  };
  const bool floors = leaky->shift != 0;
  return bends(x, [&](Range range) {
    return Bend(range, {0}, f,
                floors && range.lo < 0 ? Bend::Values::floored : Bend::Values::exact);
  });
}

}  // namespace

bool is_linear(const whg1::Graph& graph, const whg1::Node& node) {
  const auto straight_or_bent = []<class Op>(const Op& /*op*/) {
    return OneOf<Op, whg1::Conv, whg1::ConvTranspose, whg1::Rescale, whg1::Add, whg1::ChunkAdd,
                 whg1::Relu, whg1::Leaky, whg1::Clamp, whg1::Abs>;
  };
  return std::visit(straight_or_bent, node.op) || move_of(graph, node);
}

TensorStep make_step(const whg1::Graph& graph, const Steps& steps, TensorId tensor,
                     const whg1::Node* node, const TensorFacts& inside,
                     const TensorFacts& anywhere) {
  TensorStep step;
  const whg1::TensorDecl& declared = graph.tensors[tensor];
  if (declared.channels > most_channels) return step;
  step.values = narrowed(inside.values, anywhere.values);
  step.positive_part = clamps(step.values, not_negative);
  step.negative_part = clamps(step.values, not_positive);
  if (node == nullptr || step.values.empty() || !is_linear(graph, *node) ||
      std::ranges::any_of(node->inputs,
                          [&](TensorId input) { return steps[input].values.empty(); })) {
    return step;
  }

  const auto of_node = [&](std::optional<Key> key) {
    return narrowed(by_channel(*inside.node, key), by_channel(*anywhere.node, key));
  };
  const ByReach<Range> results = of_node({});
  step.requantised = of_node(Key::rq_t);
  if (results.empty() || (whg1::requant_of(node->op) != nullptr && step.requantised.empty()))
    return step;
  try {
    step.function = function_of(node->op, steps[node->inputs.front()].values);
  } catch (const Outgrown&) {
    return step;
  }
  if (declared.policy != whg1::Policy::derived) step.policy = clamps(results, declared.range);
  step.move = move_of(graph, *node);
  step.kernel = Kernel::of(graph, *node);
  step.node = node;
  return step;
}

}  // namespace wai::bounds
