// Rewrites 2 and 4: whether a target's requantisation gives the model's results.
#include "certifier/conditions/requant_conditions.hpp"
#include "certifier/target/difference.hpp"

namespace wai::audit {
namespace {

// Of a mul's narrower input, so many values are taken one by one.
constexpr Int128 most_factors = 1 << 16;
// Up to this width of rq.t, no float32 overflows.
constexpr Bits most_bits_in_float32{64};

// Rewrite 2.
bool agree_by_rule(const NodeCase& node, const RequantChannel& channel, const TwoRoundings& two) {
  if (two.shortened || two.target == Rounding::float32) return false;
  if (two.target == two.wanted()) return true;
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

// Most values in the interval of a mul's rq.t are no product of its inputs.
std::optional<Candidate> among_products(const NodeCase& node, const RequantChannel& channel,
                                        const TwoRoundings& two, Difference kind, const Math& math,
                                        const Candidate& in_interval) {
  const Interval x = node.input(0).at(channel.channel);
  const Interval y = node.input(1).at(node.input(1).channels() == 1 ? 0 : channel.channel);
  const bool squares = node.parameters->inputs[0] == node.parameters->inputs[1];
  const bool swaps = count_of(y, math) < count_of(x, math);
  const auto& [narrow, wide] = swaps ? std::pair(y, x) : std::pair(x, y);
  if (count_of(narrow, math) > most_factors) return in_interval;
  for (Number factor = narrow.lo; factor <= narrow.hi; factor = math.add(factor, 1)) {
    if (node.effort.expired()) return in_interval;
    const Interval others = squares ? Interval::point(factor) : wide;
    const std::optional<Number> t = first_difference(
        two, {math.multiply(factor, others.lo), factor, count_of(others, math)}, kind, math);
    if (!t) continue;
    const Number other = factor == 0 ? others.lo : Math::divide(factor < 0 ? -*t : *t, abs(factor));
    return Candidate{*t, swaps ? std::vector{other, factor} : std::vector{factor, other}};
  }
  return std::nullopt;
}

std::optional<Candidate> first_candidate(const NodeCase& node, const RequantChannel& channel,
                                         const TwoRoundings& two, Difference kind,
                                         const Math& math) {
  const std::optional<Number> t =
      first_difference(two, {channel.t.lo, 1, count_of(channel.t, math)}, kind, math);
  if (!t) return std::nullopt;
  return node.is<whg1::Mul>() ? among_products(node, channel, two, kind, math, {*t})
                              : Candidate{*t};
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
