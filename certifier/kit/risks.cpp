#include "certifier/kit/risks.hpp"

#include <numeric>

#include "bounds/tight/kernel.hpp"
#include "certifier/kit/faulty_node.hpp"
#include "certifier/target/difference.hpp"

namespace wai::kit {
namespace {

using audit::Math;
using audit::Number;
using bounds::Direction;
using bounds::Progression;
using whg1::Key;

// With the policy, and the relu or clamp after it, which hide differences beyond their ends.
audit::TwoRoundings as_seen(const Fault& fault, const whg1::Requant::Channel& channel,
                            const audit::GraphFacts& facts) {
  const whg1::Graph& graph = facts.model->graph;
  const TensorId output = graph.nodes[fault.node.value()].outputs.front();
  audit::TwoRoundings two = two_roundings(fault.kind, channel);
  const Number far = Number::power_of_two(Number::limit_exponent);
  Interval seen{-far, far};
  if (graph.tensors[output].policy == whg1::Policy::saturate)
    seen = Interval::of(graph.tensors[output].range);
  if (const auto after = facts.wiring->clamp_after(output)) {
    const auto* clamp = std::get_if<whg1::Clamp>(&graph.nodes[*after].op);
    seen = clamped(seen, clamp != nullptr ? Interval::of(clamp->range) : Interval{0, far});
  }
  if (seen.lo != -far)
    two.saturate = seen.hi == far ? Interval{seen.lo, Number::power_of_two(128)} : seen;
  return two;
}

// A float32 can change a result only beside a step of it, so this goes from step to step.
std::optional<Number> first_changed_by_float32(const audit::TwoRoundings& two,
                                               const Progression& values) {
  constexpr int most_steps = 64;
  const Math math;
  const Int128 count = values.count.small();
  const auto t_at = [&](Int128 index) {
    return values.first.small() + index * values.step.small();
  };
  const auto result_at = [&](Int128 index) { return two.model_result(t_at(index), math); };
  // The first index from `low` on that passes, where those before it do not.
  const auto first = [&](Int128 low, const auto& passes) {
    for (Int128 high = count; low < high;) {
      const Int128 middle = low + (high - low) / 2;
      passes(middle) ? high = middle : low = middle + 1;
    }
    return low;
  };
  const auto is_wide = [&](Int128 index) { return abs(Number(t_at(index))) > exact_in_float32; };
  Int128 index = 0;
  for (int step = 0; step < most_steps && index < count; ++step) {
    if (!is_wide(index)) index = first(index, is_wide);
    if (index == count) break;
    index =
        first(index, [&, old = result_at(index)](Int128 later) { return result_at(later) != old; });
    for (const Int128 near : {index - 1, index}) {
      if (near < count && two.model_result(as_float32(t_at(near)), math) != result_at(near))
        return t_at(near);
    }
  }
  return std::nullopt;
}

class RiskFinder {
 public:
  RiskFinder(const Fault& fault, const audit::GraphFacts& facts, std::size_t most,
             const bounds::Effort& effort)
      : effort_(effort),
        fault_(fault),
        facts_(facts),
        graph_(facts.model->graph),
        id_(fault.node.value()),
        node_(graph_.nodes[id_]),
        most_(most) {}

  std::vector<Risk> run() && {
    const bounds::SharedNodeProof proof = facts_.proved.of(id_);
    for (const bounds::ChannelProof& run : proof->runs) {
      for (const std::uint32_t channel : run.channels.each()) {
        if (effort_.expired()) return {{channel}};
        if (risks_.size() >= most_) return std::move(risks_);
        std::visit([&](const auto& kind) { look_at(kind, run, channel); }, fault_.kind);
      }
    }
    return std::move(risks_);
  }

 private:
  void add_ends(std::uint32_t channel, const Interval& proved, const Interval& allowed) {
    if (proved.hi > allowed.hi) risks_.push_back({channel, Direction::up, proved.hi});
    if (proved.lo < allowed.lo) risks_.push_back({channel, Direction::down, proved.lo});
  }

  const Interval& sums_of(const bounds::ChannelProof& run) const {
    return run.intermediates.at(sum_keys_of(node_.op).value().acc);
  }

  void look_at(const OneOf<fault::Rounding, fault::Multiplier> auto&,
               const bounds::ChannelProof& run, std::uint32_t channel) {
    const Math math;
    const std::uint32_t zero_bits = node_.origin ? node_.origin->zero_bits : 0;
    const Interval steps = shifted_down(run.intermediates.at(Key::rq_t), zero_bits);
    const Number step = Number::power_of_two(zero_bits);
    const Progression values{math.multiply(steps.lo, step), step,
                             math.add(math.subtract(steps.hi, steps.lo), 1)};
    const auto* table = std::get_if<whg1::Chscale>(&node_.op);
    const Range rows = table != nullptr ? graph_.scalars[table->scalar] : Range();
    for (std::int64_t row = rows.lo; row <= rows.hi; ++row) {
      const whg1::ScalarValues scalars(graph_.scalars.size(), row);
      const audit::TwoRoundings two = as_seen(fault_, requant_at(node_, channel, scalars), facts_);
      if (first_difference(two, values, audit::Difference::possible, math) || math.saturated() ||
          effort_.expired())
        return risks_.push_back({channel});
    }
  }

  void look_at(const fault::Accumulator& kind, const bounds::ChannelProof& run,
               std::uint32_t channel) {
    Interval allowed = Interval::of_width(kind.bits);
    const bool wraps = kind.overflow == audit::Overflow::wrap;
    if (!wraps && kind.adding.order != Adding::Order::finished)
      return add_ends(channel, sums_of(run), allowed);
    const Interval& t = run.intermediates.at(Key::rq_t);
    const audit::TwoRoundings two = as_seen(fault_, requant_at(node_, channel, {}), facts_);
    if (!wraps && t.hi > allowed.hi && two.is_constant({allowed.hi, t.hi})) allowed.hi = t.hi;
    if (!wraps && t.lo < allowed.lo && two.is_constant({t.lo, allowed.lo})) allowed.lo = t.lo;
    add_ends(channel, t, allowed);
  }

  void look_at(const fault::Float32&, const bounds::ChannelProof& run, std::uint32_t channel) {
    // Each term, and the bias, may add an error of the sum's last digit.
    const auto kernel = bounds::Kernel::of(graph_, node_);
    const Math math;
    const Number error =
        math.multiply(Math::shift_down(sums_of(run).magnitude(), audit::float32_digits - 2),
                      kernel ? kernel->taps() * kernel->depth + 2 : 2);
    const Interval t = math.sum(run.intermediates.at(Key::rq_t), {-error, error});
    const bool errors_stay_small = !kernel || kernel->taps() * kernel->depth < exact_in_float32 / 4;
    if (errors_stay_small && as_seen(fault_, requant_at(node_, channel, {}), facts_).is_constant(t))
      return;
    add_ends(channel, sums_of(run), {-exact_in_float32, exact_in_float32});
  }

  void look_at(const fault::Partial& kind, const bounds::ChannelProof& /*run*/,
               std::uint32_t channel) {
    const bounds::Kernel kernel = bounds::Kernel::of(graph_, node_).value();
    const Math math;
    Interval widest;
    for (std::uint32_t first = 0; first < kernel.depth; first += 2) {
      for (std::size_t tap = 0; tap < kernel.taps(); ++tap) {
        Interval pair;
        for (std::uint32_t in = first; in < std::min(first + 2, kernel.depth); ++in) {
          const Interval x =
              math.offset(with_zero(facts_.input_of(id_, 0).at(kernel.first_input(channel) + in)),
                          offset_at(graph_, node_, kind));
          pair = math.sum(pair, math.scaled(kernel.plane(channel, in)[tap], x));
        }
        widest = hull(widest, pair);
      }
    }
    add_ends(channel, widest, Interval::of(pair_range));
  }

  void look_at(const fault::Policy& kind, const bounds::ChannelProof& run, std::uint32_t channel) {
    for (const TensorId output : node_.outputs) {
      const Saturations ranges(graph_, node_, output, kind);
      if (ranges.clamp)
        add_ends(channel, facts_.input_of(id_, 0).at(channel), Interval::of(*ranges.clamp));
      if (ranges.policy) add_ends(channel, run.result, Interval::of(*ranges.policy));
    }
  }

  const bounds::Effort& effort_;
  const Fault& fault_;
  const audit::GraphFacts& facts_;
  const whg1::Graph& graph_;
  NodeId id_;
  const whg1::Node& node_;
  std::size_t most_;
  std::vector<Risk> risks_;
};

}  // namespace

std::vector<Risk> risks_of(const Fault& fault, const audit::GraphFacts& facts, std::size_t most,
                           const bounds::Effort& effort) {
  return RiskFinder(fault, facts, most, effort).run();
}

std::optional<bounds::WantedValues> wanted_by(const Fault& fault, std::uint32_t channel,
                                              const whg1::ScalarValues& scalars,
                                              const audit::GraphFacts& facts) {
  const bool is_float32 = std::holds_alternative<fault::Float32>(fault.kind);
  if (!is_float32 && !std::holds_alternative<fault::Rounding>(fault.kind) &&
      !std::holds_alternative<fault::Multiplier>(fault.kind))
    return std::nullopt;
  const whg1::Node& node = facts.model->graph.nodes[fault.node.value()];
  const auto* table = std::get_if<whg1::Chscale>(&node.op);
  const auto row = static_cast<std::uint32_t>(table != nullptr ? scalars[table->scalar] : 0);
  const audit::TwoRoundings two = as_seen(fault, requant_at(node, channel, scalars), facts);
  return bounds::WantedValues{bounds::Measure::of(fault.node.value(), Key::rq_t, row), channel,
                              [=](const Number& t) {
                                return is_float32
                                           ? two.model_result(as_float32(t.small()), Math()) !=
                                                 two.model_result(t, Math())
                                           : differ_at(two, t, audit::Difference::certain, Math());
                              },
                              [=](const Progression& values) {
                                if (is_float32) return first_changed_by_float32(two, values);
                                const Math math;
                                const std::optional<Number> t =
                                    first_difference(two, values, audit::Difference::certain, math);
                                return math.saturated() ? std::nullopt : t;
                              }};
}

}  // namespace wai::kit
