#include "bounds/tight/steps.hpp"

#include <limits>
#include <numeric>

#include "bounds/rules/rules.hpp"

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

ByPlace<Range> narrowed(const ChannelIntervals& inside, const ChannelIntervals& anywhere) {
  ByPlace<Range> ranges{inside.channels(), {}, narrowed(inside), narrowed(anywhere)};
  return ranges.inside.empty() || ranges.anywhere.empty() ? ByPlace<Range>{} : ranges;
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
ByPlace<PiecewiseLinear> piecewise_by_place(const ByPlace<Range>& ranges, const Make& make) {
  ByPlace<PiecewiseLinear> all{ranges.channels, ranges.period};
  for (const Range range : ranges.inside) all.inside.push_back(make(range));
  for (const Range range : ranges.anywhere) all.anywhere.push_back(make(range));
  return all;
}

ByPlace<PiecewiseLinear> clamps(const ByPlace<Range>& ranges, Range limits) {
  return piecewise_by_place(ranges, [&](Range range) {
    return PiecewiseLinear(range, {limits.lo, limits.hi},
                           [&](std::int64_t x) { return std::clamp(x, limits.lo, limits.hi); });
  });
}

constexpr Range not_negative{0, std::numeric_limits<std::int64_t>::max()};
constexpr Range not_positive{std::numeric_limits<std::int64_t>::min(), 0};

// The node's results fit 64 bits over `x`.
ByPlace<PiecewiseLinear> function_of(const whg1::Operator& op, const ByPlace<Range>& x) {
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
  return piecewise_by_place(x, [&](Range range) {
    return PiecewiseLinear(
        range, {0}, f,
        floors && range.lo < 0 ? PiecewiseLinear::Values::floored : PiecewiseLinear::Values::exact);
  });
}

// A convolution's phases are those of its sums, and an elementwise operator keeps its inputs'.
Period period_of(const whg1::Node& node, const Steps& steps, const TensorStep& step,
                 const ByPlace<Interval>& sums) {
  if (step.kernel) return sums.period;
  Period period;
  if (step.move || std::holds_alternative<whg1::ChunkAdd>(node.op)) return period;
  for (const TensorId input : node.inputs) {
    const Period own = steps[input].values.period;
    period = {std::lcm(period.rows, own.rows), std::lcm(period.columns, own.columns)};
  }
  return period.phases() * step.values.channels <= most_phased_facts ? period : Period{};
}

// Appends a phase's range, within the channel's own.
void append(ByPlace<Range>& ranges, Reach reach, std::uint32_t channel, const Interval& interval) {
  std::vector<Range>& list = ranges.of(reach);
  const Interval within = clamped(interval, Interval::of(list[channel]));
  list.push_back(
      {static_cast<std::int64_t>(within.lo.small()), static_cast<std::int64_t>(within.hi.small())});
}

// The node's own rule again, at each phase. Its inputs are within those that did not saturate it.
void add_phases(const whg1::LoadedGraph& loaded, const Steps& steps,
                const whg1::TensorDecl& declared, const ByPlace<Interval>& sums, TensorStep& step,
                ByPlace<Range>& results) {
  const whg1::Node& node = *step.node;
  const Period period = period_of(node, steps, step, sums);
  if (period.phases() == 1) return;
  step.values.period = results.period = step.requantised.period = period;
  const auto add = [&](Reach reach, const Element& element) {
    ChannelProof proof{{element.channel, 1}};
    if (bool saturated = false; step.kernel) {
      proof = bound_from_sum(*step.kernel, element.channel,
                             {{}, {}, sums.at(reach, period, element)}, saturated);
    } else {
      std::vector<Interval> inputs;
      for (const TensorId input : node.inputs)
        inputs.push_back(Interval::of(steps[input].values.at(reach, period, element)));
      NodePass pass(loaded, node, inputs, proof.channels, proof.intermediates);
      proof.result = apply_rule(node.op, pass);
    }
    if (!step.requantised.empty())
      append(step.requantised, reach, element.channel, proof.intermediates.at(Key::rq_t));
    append(results, reach, element.channel, proof.result);
    append(step.values, reach, element.channel,
           declared.policy == whg1::Policy::derived
               ? proof.result
               : clamped(proof.result, Interval::of(declared.range)));
  };
  for (std::int64_t phase = 0; phase < period.phases(); ++phase) {
    for (std::uint32_t channel = 0; channel < declared.channels; ++channel) {
      for (const Reach reach : {Reach::inside, Reach::anywhere})
        add(reach, {channel, phase / period.columns, phase % period.columns});
    }
  }
}

// Leaves `step.node` null if forms must stop here.
void add_node(const whg1::LoadedGraph& loaded, const Steps& steps, const whg1::TensorDecl& declared,
              const whg1::Node& node, const TensorFacts& inside, const TensorFacts& anywhere,
              const ByPlace<Interval>& sums, TensorStep& step) {
  if (!is_linear(loaded.graph, node) ||
      std::ranges::any_of(node.inputs, [&](TensorId input) { return steps[input].values.empty(); }))
    return;
  const auto of_node = [&](std::optional<Key> key) {
    return narrowed(by_channel(*inside.node, key), by_channel(*anywhere.node, key));
  };
  ByPlace<Range> results = of_node({});
  step.requantised = of_node(Key::rq_t);
  if (results.empty() || (whg1::requant_of(node.op) != nullptr && step.requantised.empty())) return;
  try {
    step.function = function_of(node.op, steps[node.inputs.front()].values);
  } catch (const FormTooLarge&) {
    return;
  }
  step.node = &node;
  if (const whg1::Requant* requant = whg1::requant_of(node.op)) {
    for (std::uint32_t channel = 0; channel < declared.channels; ++channel)
      step.requant.push_back(requant->channel(channel));
  }
  step.move = move_of(loaded.graph, node);
  step.kernel = Kernel::of(loaded.graph, node);
  add_phases(loaded, steps, declared, sums, step, results);
  if (declared.policy != whg1::Policy::derived) step.policy = clamps(results, declared.range);
}

}  // namespace

bool is_linear(const whg1::Graph& graph, const whg1::Node& node) {
  const auto straight_or_bent = []<class Op>(const Op& /*op*/) {
    return OneOf<Op, whg1::Conv, whg1::ConvTranspose, whg1::Rescale, whg1::Add, whg1::ChunkAdd,
                 whg1::Relu, whg1::Leaky, whg1::Clamp, whg1::Abs>;
  };
  return !is_any_value(node.origin) &&
         (std::visit(straight_or_bent, node.op) || move_of(graph, node));
}

TensorStep make_step(const whg1::LoadedGraph& loaded, const Steps& steps, TensorId tensor,
                     const whg1::Node* node, const TensorFacts& inside, const TensorFacts& anywhere,
                     const ByPlace<Interval>& sums) {
  TensorStep step;
  const whg1::TensorDecl& declared = loaded.graph.tensors[tensor];
  if (declared.channels > most_channels) return step;
  step.values = narrowed(inside.values, anywhere.values);
  if (node != nullptr && !step.values.empty())
    add_node(loaded, steps, declared, *node, inside, anywhere, sums, step);
  step.positive_part = clamps(step.values, not_negative);
  step.negative_part = clamps(step.values, not_positive);
  return step;
}

}  // namespace wai::bounds
