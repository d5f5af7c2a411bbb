#include "certifier/audit/same_rounding.hpp"

#include <fmt/core.h>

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

std::optional<bounds::Sighting> witnessed(const NodeCase& node, const RequantChannel& channel,
                                          const TwoRoundings& two) {
  for (const bounds::Sighting& seen :
       node.knowledge.evidence.marked(channel.measure, channel.channel)) {
    if (const Math math; two.differ_at(seen.value, math) && !math.saturated()) return seen;
  }
  return std::nullopt;
}

std::string difference_at(const Number& t, const TwoRoundings& two) {
  const Math math;
  return fmt::format(
      "rq.t = {} gives {} by the model's {} and {} by the target's {} (multiplier {}, shift {}{})",
      t.decimal(), two.after_policy(two.model_quotient(t, math), math).decimal(),
      name_of(two.model), two.after_policy(two.target_quotient(t, math), math).decimal(),
      name_of(two.target), two.multiplier.decimal(), two.shift,
      two.lowered == 0 ? "" : ", bias lowered by " + two.lowered.decimal());
}

Judgement objection(Outcome outcome, const TwoRoundings& two, std::string clause) {
  return Judgement::of(
      {.outcome = outcome,
       .rule = rules::rounding,
       .key = "rq.t",
       .clauses = {std::move(clause)},
       .remedy = fmt::format("a target that rounds {}, once", name_of(two.model))});
}

bounds::Mark mark_for(const RequantChannel& channel, const TwoRoundings& two) {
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
  if (two.target == wanted) return {};
  if (agree_by_rule(node, channel, two, wanted)) return {.rewrites = {Rewrite::roundings_agree}};
  if (!node.proof.proved) return saturated();

  const Math math;
  if (const auto seen = witnessed(node, channel, two)) {
    Judgement refuted = objection(Outcome::fails, two, difference_at(seen->value, two));
    Objection& why = refuted.objections.front();
    why.expected = two.after_policy(two.model_quotient(seen->value, math), math).decimal();
    why.actual = two.after_policy(two.target_quotient(seen->value, math), math).decimal();
    why.shown = {{"rq.t", *seen}};
    return refuted;
  }
  const auto not_compared = [&](std::string_view why) {
    return objection(Outcome::undetermined, two,
                     fmt::format("{} and {} were not compared: {}", name_of(two.model),
                                 name_of(two.target), why));
  };
  if (node.effort.expired()) return not_compared("the time ran out");
  const std::optional<Number> t = two.first_difference(
      {channel.t.lo, 1, math.add(math.subtract(channel.t.hi, channel.t.lo), 1)}, math);
  if (math.saturated()) return not_compared("the products pass ±2^255");
  if (!t) return {.rewrites = {Rewrite::same_results}};

  Judgement open =
      objection(Outcome::undetermined, two,
                difference_at(*t, two) + ", but no input was found that gives such a value");
  open.quests = {{.node = node.id, .promise = 1, .marks = {mark_for(channel, two)}}};
  return open;
}

}  // namespace wai::audit
