// Rewrites 2 and 4: whether a target's requantisation gives the model's results.
#include "certifier/conditions/requant_conditions.hpp"
#include "certifier/target/difference.hpp"

namespace wai::audit {
namespace {

// The caps on telling whether a value is a product of a mul's inputs.
constexpr Int128 most_factors = 1 << 16;
constexpr Int128 most_values_factored = 1 << 12;
constexpr Int128 most_divisions = 1 << 22;
// Up to this width of rq.t, no float32 overflows.
constexpr Bits most_bits_in_float32{64};

// Rewrite 2.
bool agree_by_rule(const NodeCase& node, const RequantChannel& channel, const TwoRoundings& two) {
  if (two.shortened || two.target == Rounding::float32) return false;
  if (two.rounds_alike()) return true;
  const Math math;
  const auto& [multiplier, shift] = two.scale;
  const bool exact = math.remainder(multiplier, Number::power_of_two(shift)) == 0;
  const bool never_negative =
      node.proof.proved && math.scaled(multiplier, math.offset(channel.t, -two.lowered)).lo >= 0;
  const bool mirrored = (two.wanted() == Rounding::half_up && two.target == Rounding::half_away) ||
                        (two.wanted() == Rounding::floor && two.target == Rounding::to_zero);
  return !math.saturated() && (exact || (never_negative && mirrored));
}

bool refutes(const TwoRoundings& two, const Interval& reach, const Number& t) {
  const Math math;
  return reach.holds(t) && differ_at(two, t, Difference::certain, math) && !math.saturated();
}

Number count_of(const Interval& x, const Math& math) {
  return math.add(math.subtract(x.hi, x.lo), 1);
}

struct Candidate {
  Number t;
  std::vector<Number> factors{};
};

std::optional<std::vector<Number>> factors_of(const Number& t, const Interval& x, const Interval& y,
                                              const Math& math) {
  const Number least = Math::divide(abs(t), max(y.magnitude(), 1));
  for (Number factor = x.lo; factor <= x.hi; factor = math.add(factor, 1)) {
    if (abs(factor) < least) factor = least;
    const Number other = factor == 0 ? y.lo : Math::divide(factor < 0 ? -t : t, abs(factor));
    if (x.holds(factor) && y.holds(other) && math.multiply(factor, other) == t)
      return std::vector{factor, other};
  }
  return std::nullopt;
}

std::optional<Candidate> first_candidate(const NodeCase& node, const RequantChannel& channel,
                                         const TwoRoundings& two, Difference kind,
                                         const Math& math) {
  const std::uint32_t zero_bits = node.origin != nullptr ? node.origin->zero_bits : 0;
  const auto first_from = [&](const Number& start) {
    const Interval steps = bounds::shifted_down({start, channel.t.hi}, zero_bits);
    const Number step = Number::power_of_two(zero_bits);
    return first_difference(two, {math.multiply(steps.lo, step), step, count_of(steps, math)}, kind,
                            math);
  };
  std::optional<Number> t = first_from(channel.t.lo);
  if (!t) return std::nullopt;
  if (!node.is<whg1::Mul>()) return Candidate{*t};

  // Most values in the interval of a mul's rq.t are no product of its inputs.
  const Interval x = node.input(0).hull(channel.run);
  const Interval y =
      node.input(1).channels() == 1 ? node.input(1).hull() : node.input(1).hull(channel.run);
  const bool swaps = count_of(y, math) < count_of(x, math);
  const Number count = count_of(swaps ? y : x, math);
  if (count > most_factors) return Candidate{*t};
  if (node.parameters->inputs[0] == node.parameters->inputs[1]) {
    for (Number root = x.lo; root <= x.hi; root = math.add(root, 1)) {
      if (const Number square = math.multiply(root, root); differ_at(two, square, kind, math))
        return Candidate{square, {root, root}};
    }
    return std::nullopt;
  }
  const Int128 most_tries = std::min(most_values_factored, most_divisions / count.small());
  for (Int128 tries = 0; t && tries < most_tries && !math.saturated(); ++tries) {
    if (auto factors = swaps ? factors_of(*t, y, x, math) : factors_of(*t, x, y, math)) {
      if (swaps) std::ranges::reverse(*factors);
      return Candidate{*t, std::move(*factors)};
    }
    t = first_from(math.add(*t, 1));
  }
  return t ? std::optional(Candidate{*t}) : std::nullopt;
}

bounds::WantedValues wanted_for(const RequantChannel& channel, const TwoRoundings& two,
                                const Candidate& candidate) {
  return {channel.measure, channel.channel,
          [two, reach = channel.t](const Number& t) { return refutes(two, reach, t); },
          [two](const bounds::Progression& values) {
            const Math math;
            const std::optional<Number> t =
                first_difference(two, values, Difference::certain, math);
            return math.saturated() ? std::nullopt : t;
          },
          candidate.factors};
}

}  // namespace

Judgement judge_rounding(const NodeCase& node, const RequantChannel& channel,
                         const TwoRoundings& two) {
  if (agree_by_rule(node, channel, two)) return Judgement::met();
  if (!node.proof.proved) return saturated();
  for (const bounds::Observation& seen :
       node.facts.attained.wanted_seen(channel.measure, channel.channel)) {
    if (refutes(two, channel.t, seen.value))
      return Judgement::refuted(reason::RoundsOtherwise{two, seen.value, true}, 0,
                                {{"rq.t", seen}});
  }

  const auto not_compared = [&] {
    return Judgement::open(reason::RoundingsNotCompared{two, node.effort.expired()});
  };
  if (node.effort.expired() ||
      (two.target == Rounding::float32 && channel.t.bits() > most_bits_in_float32))
    return not_compared();
  const Math math;
  std::optional<Candidate> found = first_candidate(node, channel, two, Difference::possible, math);
  if (math.saturated() || (found && !differ_at(two, found->t, Difference::possible, math)))
    return not_compared();
  if (!found) return Judgement::met();
  if (has_duty(node.origin, whg1::Origin::Duty::inner_step))
    return Judgement::open(reason::InnerStepDiffers{two});
  if (!refutes(two, channel.t, found->t)) {
    const reason::UnknownTie tie{two, found->t};
    found = first_candidate(node, channel, two, Difference::certain, math);
    if (!found || !refutes(two, channel.t, found->t)) return Judgement::open(tie);
  }
  Judgement open = Judgement::open(reason::RoundsOtherwise{two, found->t, false});
  open.tasks = {{.node = node.id, .priority = 1, .wanted = {wanted_for(channel, two, *found)}}};
  return open;
}

}  // namespace wai::audit
