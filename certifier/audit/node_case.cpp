#include "certifier/audit/node_case.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace wai::audit {
namespace {

using bounds::Direction;

// Of a run of like channels, so many are searched.
constexpr std::uint32_t most_channels_searched = 8;

std::string key_of(const Measure& measure, const Condition& condition) {
  return measure.kind == Measure::Kind::intermediate ? std::string(name_of(measure.key))
                                                     : condition.key;
}

// How far an end lies beyond a limit's, as a ratio.
double excess(const Number& end, const Number& allowed) {
  return (std::abs(bounds::approximate(end)) + 1) / (std::abs(bounds::approximate(allowed)) + 1);
}

// `seen` gives the ends of `attained`, in their order.
Objection refuted(const Condition& condition, const Interval& attained,
                  const std::pair<Shown, Shown>& seen) {
  const Limit& limit = condition.limit;
  Objection objection{Outcome::fails, condition.rule, condition.key};
  const bool low = !limit.admits(Interval::point(attained.lo));
  const bool high = !limit.admits(Interval::point(attained.hi));
  if (low || high) {
    const bool take_high = high && (!low || abs(attained.hi) >= abs(attained.lo));
    const Number& value = take_high ? attained.hi : attained.lo;
    objection.clauses = {
        fmt::format("{} reaches {}, outside {}", condition.name, with_bits(value), limit.text())};
    objection.actual = value.decimal();
    objection.shown = {take_high ? seen.second : seen.first};
  } else {
    objection.clauses = {fmt::format("{} reaches both {} and {}, and no {} window holds both",
                                     condition.name, attained.lo.decimal(), attained.hi.decimal(),
                                     limit.text())};
    objection.actual = to_text(attained);
    objection.shown = {seen.first, seen.second};
  }
  objection.expected = limit.text();
  objection.remedy = condition.remedy;
  objection.severity = attained.magnitude();
  return objection;
}

Objection open(const Condition& condition, const Interval& proved,
               const std::optional<Interval>& attained) {
  return {.rule = condition.rule,
          .key = condition.key,
          .clauses = {fmt::format("{} is proved only within {}, which {} does not hold, and {}",
                                  condition.name, with_bits(proved), condition.limit.text(),
                                  attained ? "the inputs tried stay within " + with_bits(*attained)
                                           : "no input was found that shows it")},
          .expected = condition.limit.text(),
          .actual = to_text(proved),
          .remedy = condition.remedy,
          .severity = proved.magnitude()};
}

bounds::Quest quest_for(NodeId node, const Limit& limit, const Quantity& quantity) {
  bounds::Quest quest{node};
  const auto add = [&](Direction direction, const Number& end, const Number& allowed) {
    if (limit.range().holds(end) && !limit.is_window()) return;
    if (quantity.falls) direction = direction == Direction::up ? Direction::down : Direction::up;
    // The measure's own bound is known only where the quantity is the measure.
    const Number far = Number::power_of_two(Number::limit_exponent);
    const bool same = quantity.from_measure(quantity.proved) == quantity.proved;
    quest.goals.push_back(
        {quantity.measure.value(), quantity.channel, direction,
         same && !quantity.falls ? end : (direction == Direction::up ? far : -far)});
    quest.promise = std::max(quest.promise, excess(end, allowed));
  };
  add(Direction::up, quantity.proved.hi, limit.range().hi);
  add(Direction::down, quantity.proved.lo, limit.range().lo);
  return quest;
}

}  // namespace

std::string with_bits(const Number& value) {
  return fmt::format("{} ({} bits)", value.decimal(), value.bits().value);
}
std::string with_bits(const Interval& range) {
  return fmt::format("{} ({} bits)", to_text(range), range.bits().value);
}

Judgement constant_within(const Condition& condition, const Number& value) {
  const Limit& limit = condition.limit;
  if (limit.range().holds(value)) return {};
  const bool alone_fits = limit.admits(Interval::point(value));
  return Judgement::of(
      {.outcome = alone_fits ? Outcome::undetermined : Outcome::fails,
       .rule = condition.rule,
       .key = condition.key,
       .clauses = {fmt::format("{} is {}, outside {}{}", condition.name, with_bits(value),
                               limit.text(), alone_fits ? " as the other channels place it" : "")},
       .expected = limit.text(),
       .actual = value.decimal(),
       .remedy = condition.remedy,
       .severity = abs(value)});
}

Judgement unstated(std::string_view member) {
  return Judgement::of(
      {.rule = rules::unstated,
       .key = std::string(member),
       .clauses = {fmt::format("the target does not state \"{}\", which this node needs", member)},
       .remedy = fmt::format("ask the vendor, and add \"{}\" to the target file", member)});
}

Judgement saturated() {
  return Judgement::of(
      {.rule = rules::saturated,
       .clauses = {
           "its bounds, or those of a node that feeds it, pass ±2^255 and so prove nothing"}});
}

NodeCase::NodeCase(const Knowledge& known, const Target& against, NodeId node_id,
                   const bounds::Effort& node_effort)
    : knowledge(known),
      target(against),
      effort(node_effort),
      id(node_id),
      graph(known.loaded.graph),
      node(graph.nodes[id]),
      proof(known.proof.nodes[id]) {}

Interval NodeCase::proved(const bounds::ChannelProof& run, Key key) const {
  const Interval* own = run.intermediates.find(key);
  return own != nullptr ? *own : knowledge.certified.nodes[id].intermediates.at(key);
}

Interval NodeCase::proved(Key key) const {
  return proof.hull(key).value_or(knowledge.certified.nodes[id].intermediates.at(key));
}

std::optional<Interval> NodeCase::attained(const Quantity& quantity) const {
  const auto seen =
      quantity.measure ? knowledge.evidence.of(*quantity.measure, quantity.channel) : std::nullopt;
  return seen ? std::optional(quantity.from_measure(seen->interval())) : std::nullopt;
}

Judgement NodeCase::within(const Condition& condition, const Quantity& quantity) const {
  if (!proof.proved) return saturated();
  if (condition.limit.range().holds(quantity.proved)) return {};
  const std::optional<Interval> reached = attained(quantity);
  if (reached && !condition.limit.admits(*reached)) {
    const bounds::Extremes seen =
        knowledge.evidence.of(quantity.measure.value(), quantity.channel).value();
    std::pair<Shown, Shown> ends{{key_of(*quantity.measure, condition), seen.least},
                                 {key_of(*quantity.measure, condition), seen.greatest}};
    if (quantity.falls) std::swap(ends.first, ends.second);
    return Judgement::of(refuted(condition, *reached, ends));
  }
  Judgement judgement = Judgement::of(open(condition, quantity.proved, reached));
  if (quantity.measure) judgement.quests = {quest_for(id, condition.limit, quantity)};
  return judgement;
}

Judgement NodeCase::all_within(const Condition& condition, const Measure& measure,
                               const bounds::ChannelIntervals& proved) const {
  if (!proof.proved) return saturated();
  const Limit& limit = condition.limit;
  if (proved.runs().empty() || limit.admits(proved.hull())) return {};
  const std::optional<bounds::Extremes> seen = knowledge.evidence.overall(measure);
  if (seen && !limit.admits(seen->interval())) {
    const std::string key = key_of(measure, condition);
    return Judgement::of(
        refuted(condition, seen->interval(), {{key, seen->least}, {key, seen->greatest}}));
  }
  Judgement judgement = Judgement::of(
      open(condition, proved.hull(), seen ? std::optional(seen->interval()) : std::nullopt));
  for (const auto& [channels, interval] : proved.runs()) {
    if (limit.range().holds(interval) && !limit.is_window()) continue;
    for (const std::uint32_t channel : channels.each() | std::views::take(most_channels_searched)) {
      judgement.quests.push_back(quest_for(id, limit, {interval, measure, channel}));
    }
  }
  return judgement;
}

// A channel that never computes the key stands with its neighbour's interval.
Judgement NodeCase::intermediate_within(Key key, const Limit& limit) const {
  bounds::ChannelIntervals by_channel;
  std::uint32_t waiting = 0;
  for (const bounds::ChannelProof& run : proof.runs) {
    waiting += run.channels.count;
    if (const Interval* interval = run.intermediates.find(key))
      by_channel.append(std::exchange(waiting, 0), *interval);
  }
  const std::optional<whg1::SumKeys> sums = whg1::sum_keys_of(node.op);
  const std::string name(name_of(key));
  return all_within(
      {sums && key == sums->acc ? rules::accumulator : rules::intermediate, name, name, limit},
      Measure::of(id, key), by_channel);
}

bounds::ChannelIntervals NodeCase::results() const {
  bounds::ChannelIntervals by_channel;
  for (const bounds::ChannelProof& run : proof.runs)
    by_channel.append(run.channels.count, run.result);
  return by_channel;
}

Judgement NodeCase::result_within(const Limit& limit) const {
  Judgement all;
  for (const TensorId output : node.outputs)
    all.require(all_within({rules::tensor, "result", "the result", limit},
                           Measure::before_policy(output), results()));
  return all;
}

Judgement NodeCase::stored_within(TensorId tensor, const Limit& limit) const {
  if (limit.admits(Interval::of(graph.tensors[tensor].range))) return {};
  const bool is_output = std::ranges::find(node.outputs, tensor) != node.outputs.end();
  const std::string name =
      fmt::format("{} tensor {}, after its {} policy,", is_output ? "output" : "input",
                  tensor.value, name_of(graph.tensors[tensor].policy));
  return all_within({rules::tensor, "tensor", name, limit}, Measure::after_policy(tensor),
                    knowledge.proof.tensors[tensor]);
}

Judgement NodeCase::check_cannot_refuse(TensorId output) const {
  const whg1::TensorDecl& declared = graph.tensors[output];
  if (declared.policy != whg1::Policy::check) return {};
  return all_within(
      {rules::check_policy, "result", "the checked result", Limit(Interval::of(declared.range)),
       "a saturate policy in place of the check"},
      Measure::when_refused(output), results());
}

std::vector<bounds::Quest> NodeCase::quests_for_ends(TensorId tensor) const {
  const bounds::ChannelIntervals& proved = knowledge.proof.tensors[tensor];
  const Interval all = proved.hull();
  const double span = bounds::approximate(all.hi) - bounds::approximate(all.lo) + 1;
  std::vector<bounds::Quest> quests;
  for (const auto& [channels, interval] : proved.runs()) {
    for (const std::uint32_t channel : channels.each() | std::views::take(most_channels_searched)) {
      const Measure measure = Measure::after_policy(tensor);
      quests.push_back(
          {id,
           1 + (bounds::approximate(interval.hi) - bounds::approximate(interval.lo)) / span,
           {{measure, channel, Direction::up, interval.hi},
            {measure, channel, Direction::down, interval.lo}}});
    }
  }
  return quests;
}

}  // namespace wai::audit
