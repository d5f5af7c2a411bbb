#include "certifier/conditions/node_case.hpp"

#include <cmath>
#include <utility>

#include "certifier/conditions/figures.hpp"

namespace wai::audit {
namespace {

using bounds::Direction;

// Of a run of like channels, so many are searched.
constexpr std::uint32_t most_channels_searched = 8;

// How far an end lies beyond a limit's, as a ratio.
double excess(const Number& end, const Number& allowed) {
  return (std::abs(bounds::approximate(end)) + 1) / (std::abs(bounds::approximate(allowed)) + 1);
}

// `seen` has what a decode showed of the measure, at the ends of `attained` and in their order.
Judgement refutation(const reason::Reached& reached, const Measure& measure,
                     const bounds::Extremes& seen) {
  const std::string key = measure.kind == Measure::Kind::intermediate
                              ? std::string(name_of(measure.key))
                              : cause_of(reached.what).key;

  const std::optional<Number> end = reached.limit.worst_end_outside(reached.attained);
  std::vector<Shown> shown;
  if (end != reached.attained.hi) shown.push_back({key, seen.least});
  if (!end || end == reached.attained.hi) shown.push_back({key, seen.greatest});
  return Judgement::refuted(reached, reached.attained.magnitude(), std::move(shown));
}

bounds::SearchTask task_for(NodeId node, const Limit& limit, const ChannelValue& value) {
  bounds::SearchTask task{node};
  const auto add = [&](Direction direction, const Number& end, const Number& allowed) {
    if (limit.range().holds(end) && !limit.is_window()) return;
    if (value.falls) direction = direction == Direction::up ? Direction::down : Direction::up;
    // The measure's own bound is known only where the quantity is the measure.
    const Number far = Number::power_of_two(Number::limit_exponent);
    const bool same = value.from_measure(value.proved) == value.proved;
    task.goals.push_back({value.measure.value(), value.channel, direction,
                          same && !value.falls ? end : (direction == Direction::up ? far : -far)});
    task.priority = std::max(task.priority, excess(end, allowed));
  };
  add(Direction::up, value.proved.hi, limit.range().hi);
  add(Direction::down, value.proved.lo, limit.range().lo);
  return task;
}

}  // namespace

Judgement constant_within(const Quantity& what, const Limit& limit, const Number& value) {
  if (limit.range().holds(value)) return Judgement::met();
  const reason::Constant outside{what, limit, Interval::point(value)};
  // A window might hold it if the other channels placed that elsewhere.
  return limit.admits(outside.values) ? Judgement::open(outside, abs(value))
                                      : Judgement::refuted(outside, abs(value));
}

NodeCase::NodeCase(const GraphFacts& known, const Target& against, NodeId node_id,
                   const bounds::Effort& node_effort, Haste node_haste)
    : proof_(known.proved.of(node_id)),
      facts(known),
      target(against),
      effort(node_effort),
      haste(node_haste),
      id(node_id),
      certified(known.certified.nodes[id]),
      proof(*proof_),
      parameters(known.model != nullptr ? &known.model->graph.nodes[id] : nullptr),
      origin(parameters != nullptr ? parameters->origin.get() : nullptr) {}

Interval NodeCase::proved(const bounds::ChannelProof& run, Key key) const {
  const Interval* own = run.intermediates.find(key);
  return own != nullptr ? *own : certified.intermediates.at(key);
}

Interval NodeCase::proved(Key key) const {
  return proof.hull(key).value_or(certified.intermediates.at(key));
}

std::optional<Interval> NodeCase::attained(const ChannelValue& value) const {
  const auto seen = value.measure ? facts.attained.of(*value.measure, value.channel) : std::nullopt;
  return seen ? std::optional(value.from_measure(seen->interval())) : std::nullopt;
}

Judgement NodeCase::within(const Quantity& what, const Limit& limit,
                           const ChannelValue& value) const {
  if (!proof.proved) return saturated();
  if (limit.range().holds(value.proved)) return met_within(what, limit, value.proved);

  const std::optional<Interval> reached = attained(value);
  if (reached && !limit.admits(*reached)) {
    bounds::Extremes seen = facts.attained.of(value.measure.value(), value.channel).value();
    if (value.falls) std::swap(seen.least, seen.greatest);
    return refutation({what, limit, value.proved, *reached}, *value.measure, seen);
  }
  Judgement judgement = Judgement::open(reason::Unproved{what, limit, value.proved, reached},
                                        value.proved.magnitude());
  if (value.measure) judgement.tasks = {task_for(id, limit, value)};
  return judgement;
}

Judgement NodeCase::all_within(const Quantity& what, const Limit& limit, const Measure& measure,
                               const bounds::ChannelIntervals& proved) const {
  if (!proof.proved) return saturated();
  if (proved.runs().empty()) return Judgement::met();
  if (limit.admits(proved.hull())) return met_within(what, limit, proved.hull());

  const std::optional<bounds::Extremes> seen = facts.attained.overall(measure);
  if (seen && !limit.admits(seen->interval()))
    return refutation({what, limit, proved.hull(), seen->interval()}, measure, *seen);
  Judgement judgement =
      Judgement::open(reason::Unproved{what, limit, proved.hull(),
                                       seen ? std::optional(seen->interval()) : std::nullopt},
                      proved.hull().magnitude());
  for (const auto& [channels, interval] : proved.runs()) {
    if (limit.range().holds(interval) && !limit.is_window()) continue;
    for (const std::uint32_t channel : channels.each() | std::views::take(most_channels_searched)) {
      judgement.tasks.push_back(task_for(id, limit, {interval, measure, channel}));
    }
  }
  return judgement;
}

// A channel that never computes the key stands with its neighbour's interval.
Judgement NodeCase::intermediate_within(const Quantity& what, Key key, const Limit& limit) const {
  bounds::ChannelIntervals by_channel;
  std::uint32_t waiting = 0;
  for (const bounds::ChannelProof& run : proof.runs) {
    waiting += run.channels.count;
    if (const Interval* interval = run.intermediates.find(key))
      by_channel.append(std::exchange(waiting, 0), *interval);
  }
  return all_within(what, limit, Measure::of(id, key), by_channel);
}

bounds::ChannelIntervals NodeCase::results() const {
  bounds::ChannelIntervals by_channel;
  for (const bounds::ChannelProof& run : proof.runs)
    by_channel.append(run.channels.count, run.result);
  return by_channel;
}

Judgement NodeCase::result_within(const Limit& limit) const {
  Judgement all = Judgement::nothing_required();
  for (const bounds::OutputBounds& output : certified.outputs)
    all.require(
        all_within(quantity::Result(), limit, Measure::before_policy(output.tensor), results()));
  return all;
}

Judgement NodeCase::tensor_within(const quantity::Stored& what, const Limit& limit) const {
  return all_within(what, limit, Measure::after_policy(what.tensor),
                    facts.proved.tensors[what.tensor]);
}

Judgement NodeCase::inputs_within(const Limit& limit) const {
  Judgement all = Judgement::nothing_required();
  for (const report::CertifiedInput& input :
       facts.certified.inputs | std::views::take(id.value == 0 ? facts.certified.inputs.size() : 0))
    all.require(tensor_within({input.tensor, input.policy, true}, limit));
  return all;
}

Judgement NodeCase::stored_within(const Limit& limit) const {
  Judgement all = inputs_within(limit);
  for (const bounds::OutputBounds& output : certified.outputs) {
    if (output.policy == whg1::Policy::saturate)
      all.require(tensor_within({output.tensor, output.policy, false}, limit));
  }
  return all;
}

Judgement NodeCase::no_check_can_refuse() const {
  Judgement all = Judgement::nothing_required();
  for (const bounds::OutputBounds& output : certified.outputs) {
    if (output.policy != whg1::Policy::check) continue;
    // A certificate has only the part of the check's range that the result meets.
    const Limit range(facts.model != nullptr
                          ? Interval::of(facts.model->graph.tensors[output.tensor].range)
                          : output.interval);
    all.require(all_within(quantity::CheckedResult(), range, Measure::when_refused(output.tensor),
                           results()));
  }
  return all;
}

std::vector<bounds::SearchTask> NodeCase::tasks_for_input_ends(std::size_t position) const {
  const bounds::ChannelIntervals& proved = input(position);
  const Interval all = proved.hull();
  const double span = bounds::approximate(all.hi) - bounds::approximate(all.lo) + 1;
  std::vector<bounds::SearchTask> tasks;
  for (const auto& [channels, interval] : proved.runs()) {
    for (const std::uint32_t channel : channels.each() | std::views::take(most_channels_searched)) {
      const Measure measure = input_measure(position);
      tasks.push_back(
          {id,
           1 + (bounds::approximate(interval.hi) - bounds::approximate(interval.lo)) / span,
           {{measure, channel, Direction::up, interval.hi},
            {measure, channel, Direction::down, interval.lo}}});
    }
  }
  return tasks;
}

}  // namespace wai::audit
