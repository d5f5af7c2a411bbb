#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

// Rewrite 2. `wanted` is the model's rounding after rewrite 3.
bool agree_by_rule(const NodeCase& node, const RequantChannel& channel, const TwoRoundings& two,
                   Rounding wanted) {
  const Math math;
  const bool exact = math.remainder(two.multiplier, Number::power_of_two(two.shift)) == 0;
  const bool never_negative =
      node.proof.proved &&
      math.scaled(two.multiplier, math.offset(channel.t, -two.lowered)).lo >= 0;
  const bool mirrored = (wanted == Rounding::half_up && two.target == Rounding::half_away) ||
                        (wanted == Rounding::floor && two.target == Rounding::to_zero);
  return !math.saturated() && (exact || (never_negative && mirrored));
}

std::optional<bounds::Observation> witnessed(const NodeCase& node, const RequantChannel& channel,
                                             const TwoRoundings& two) {
  for (const bounds::Observation& seen :
       node.facts.attained.wanted_seen(channel.measure, channel.channel)) {
    if (const Math math; two.differ_at(seen.value, math) && !math.saturated()) return seen;
  }
  return std::nullopt;
}

bounds::WantedValues wanted_for(const RequantChannel& channel, const TwoRoundings& two) {
  return {channel.measure, channel.channel,
          [two](const Number& t) { return two.differ_at(t, Math()); },
          [two](const bounds::Progression& values) {
            const Math math;
            const std::optional<Number> t = two.first_difference(values, math);
            return math.saturated() ? std::nullopt : t;
          }};
}

}  // namespace

Judgement judge_rounding(const NodeCase& node, const RequantChannel& channel,
                         const TwoRoundings& two) {
  const Rounding wanted = two.lowered == 0 ? two.model : Rounding::half_up;
  if (two.target == wanted) return Judgement::met();
  if (agree_by_rule(node, channel, two, wanted)) return Judgement::met_by(Rewrite::roundings_agree);
  if (!node.proof.proved) return saturated();

  if (const auto seen = witnessed(node, channel, two))
    return Judgement::refuted(reason::RoundsOtherwise{two, seen->value, true}, 0,
                              {{"rq.t", *seen}});
  if (node.effort.expired()) return Judgement::open(reason::RoundingsNotCompared{two, true});
  const Math math;
  const std::optional<Number> t = two.first_difference(
      {channel.t.lo, 1, math.add(math.subtract(channel.t.hi, channel.t.lo), 1)}, math);
  if (math.saturated()) return Judgement::open(reason::RoundingsNotCompared{two, false});
  if (!t) return Judgement::met_by(Rewrite::same_results);

  Judgement open = Judgement::open(reason::RoundsOtherwise{two, *t, false});
  open.tasks = {{.node = node.id, .priority = 1, .wanted = {wanted_for(channel, two)}}};
  return open;
}

}  // namespace wai::audit
