// Whether one entry of "requant" can scale one channel, after rewrite 1.
#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

// One way to set the unit for the model's multiplier and shift.
struct Setting {
  Scale scale;
  std::optional<Scale> shortened{};
  bool is_rewritten = false;
};

Range shifts_of(const RequantUnit& unit) { return unit.shift.value_or(Range{0, 127}); }

bool takes(const RequantUnit& unit, const Number& multiplier) {
  return !unit.multiplier || unit.multiplier->admits(Interval::point(multiplier));
}

std::optional<Scale> shortened_by(const RequantUnit& unit, const Scale& own) {
  return unit.multiplier_rounded && unit.multiplier
             ? shortened(own, *unit.multiplier, Rounding::half_up)
             : std::nullopt;
}

// (m * 2^k, s + k) at this shift, if that multiplier is an integer.
std::optional<Scale> equal_scale(const Scale& own, std::uint32_t shift) {
  const Math math;
  if (shift >= own.shift)
    return Scale{math.multiply(own.multiplier, Number::power_of_two(shift - own.shift)), shift};
  const Number power = Number::power_of_two(own.shift - shift);
  if (math.remainder(own.multiplier, power) != 0) return std::nullopt;
  return Scale{Math::divide(own.multiplier, power), shift};
}

// The model's own comes first, and then those of rewrite 1 from the greatest shift down.
std::vector<Setting> settings_of(const RequantUnit& unit, const Scale& own, bool allows_rewrites) {
  const Range shifts = shifts_of(unit);
  const Scale plain = shortened_by(unit, own).value_or(own);
  std::vector<Setting> settings;
  if (takes(unit, plain.multiplier) && shifts.holds(plain.shift))
    settings.push_back(equal_scale(own, plain.shift) == plain ? Setting{plain}
                                                              : Setting{own, plain});
  for (auto shift = static_cast<std::uint32_t>(shifts.hi) + 1;
       allows_rewrites && shift-- > shifts.lo;) {
    const std::optional<Scale> equal = equal_scale(own, shift);
    if (!equal) break;
    if (*equal != plain && takes(unit, equal->multiplier)) settings.push_back({*equal, {}, true});
  }
  return settings;
}

bool rounds_twice(Rounding rounding, const Setting& setting) {
  return rounding == Rounding::twice &&
         setting.shortened.value_or(setting.scale).shift > first_of_two_shifts;
}

// Unless they round twice, equal scales differ only in input_pow2, which a greater shift makes
// easier, and in the product, which a smaller one does.
std::vector<Setting> worth_trying(std::span<const Setting> settings, Rounding rounding,
                                  const RequantUnit& unit) {
  const auto is_alike = [&](const Setting& one) {
    return !one.shortened && !rounds_twice(rounding, one);
  };
  const auto ease = [&](const Setting& one) {
    const auto shift = static_cast<int>(one.scale.shift);
    return unit.input_pow2 ? shift : (unit.product ? -shift : 0);
  };
  const Setting* easiest = nullptr;
  for (const Setting& one : settings) {
    if (is_alike(one) && (easiest == nullptr || ease(one) > ease(*easiest))) easiest = &one;
  }
  std::vector<Setting> chosen;
  for (const Setting& one : settings) {
    if (!one.is_rewritten || !is_alike(one) || &one == easiest || (unit.input_pow2 && unit.product))
      chosen.push_back(one);
  }
  return chosen;
}

// The integers t with -2^exponent <= t < 2^exponent.
Limit below_power_of_two(std::int64_t exponent) {
  if (exponent < 0) return Limit(Interval{0, 0});
  return Limit(Interval::of_width(
      Bits{static_cast<std::uint32_t>(std::min<std::int64_t>(exponent + 1, Limit::most_bits))}));
}

// A quantity that rises or falls with the rq.t that the target has.
ChannelValue following_t(const RequantChannel& channel,
                         const std::function<Interval(const Number&)>& f) {
  const auto image = [f, reach = channel.t](const Interval& seen) {
    const Interval t = clamped(seen, reach);
    return hull(f(t.lo), f(t.hi));
  };
  return {image(channel.t), channel.measure, channel.channel, image,
          f(channel.t.lo).lo > f(channel.t.hi).lo};
}

// rq.q plus a constant. A proof must hold for both ways of a tie, and a refutation takes the way
// that is nearer to the limit.
Judgement quotient_within(const NodeCase& node, const RequantChannel& channel,
                          const TwoRoundings& two, const Quantity& what, const Limit& limit,
                          const Number& added) {
  const Math math;
  const auto both_ways = [&](const Number& t) {
    return math.offset(two.target_quotients(t, math), added);
  };
  const Interval inside = clamped({}, limit.range());
  ChannelValue value =
      following_t(channel, [&](const Number& t) { return clamped(inside, both_ways(t)); });
  value.proved = following_t(channel, both_ways).proved;
  Judgement judgement = node.within(what, limit, value);
  return math.saturated() ? saturated() : judgement;
}

// The last of the values that has not passed `end`, and its two neighbours.
std::vector<Number> values_around(const bounds::Progression& values, const Number& end) {
  const Math math;
  const Number gap = math.subtract(end, values.first);
  const Number steps = Math::divide(values.step < 0 ? -gap : gap, max(abs(values.step), 1));
  std::vector<Number> around;
  for (const int nudge : {-1, 0, 1}) {
    const Number index = min(max(math.add(steps, nudge), 0), math.subtract(values.count, 1));
    around.push_back(math.add(values.first, math.multiply(values.step, index)));
  }
  return around;
}

Judgement judge_ranges(const NodeCase& node, const RequantChannel& channel, const TwoRoundings& two,
                       const RequantUnit& unit) {
  const Math math;
  const Scale& scale = two.target_scale();

  Judgement all = judge_result(node, channel, two);
  if (unit.multiplier && unit.multiplier->is_window())
    all.require(constant_within(quantity::Multiplier(), *unit.multiplier, scale.multiplier));
  if (unit.input) all.require(judge_requant_input(node, channel, {two.lowered, {}}, *unit.input));
  if (unit.input_pow2) {
    const Limit limit = below_power_of_two(scale.shift + *unit.input_pow2);
    all.require(judge_requant_input(node, channel, {two.lowered, scale.shift}, limit));
  }
  if (unit.product) {
    const bool has_constant =
        two.target != Rounding::floor && two.target != Rounding::to_zero && scale.shift > 0;
    const Interval constant{0, has_constant ? Number::power_of_two(scale.shift - 1) : 0};
    const ChannelValue product = following_t(channel, [&](const Number& value) {
      return math.offset(constant,
                         math.multiply(math.subtract(value, two.lowered), scale.multiplier));
    });
    all.require(node.within(quantity::RequantProduct{scale, has_constant}, *unit.product, product));
  }
  if (unit.output)
    all.require(quotient_within(node, channel, two, quantity::RequantOutput(), *unit.output, 0));
  return math.saturated() ? saturated() : all;
}

// The model's first. Rewrite 3 trades floor for half_up, so floor is not tried after it.
std::vector<Rounding> roundings_to_try(const RequantUnit& unit, const TwoRoundings& original) {
  std::vector<Rounding> roundings =
      unit.roundings.empty() ? std::vector{original.wanted()} : unit.roundings;
  if (original.lowered != 0) std::erase(roundings, Rounding::floor);
  std::ranges::stable_partition(roundings, [&](Rounding one) { return one == original.wanted(); });
  return roundings;
}

}  // namespace

// From far outside its range, a value may wrap around to one that the policy makes the same. So the
// witness is, if one can be found, a value that is just outside and changes its sign.
Judgement judge_requant_input(const NodeCase& node, const RequantChannel& channel,
                              const quantity::RequantInput& what, const Limit& limit) {
  const Math math;
  const ChannelValue t = following_t(channel, [&](const Number& value) {
    return Interval::point(math.subtract(value, what.lowered));
  });
  Judgement judgement = node.within(what, limit, t);
  if (!judgement.fails() || limit.is_window()) return math.saturated() ? saturated() : judgement;

  const Interval inside = math.offset(limit.range(), what.lowered);
  const Interval near = math.sum(inside, with_zero(limit.range()));
  const auto is_near = [inside, near, reach = channel.t](const Number& value) {
    return near.holds(value) && reach.holds(value) && !inside.holds(value);
  };
  if (is_near(judgement.objections.front().shown.front().observation.value)) return judgement;
  for (const bounds::Observation& seen :
       node.facts.attained.all_seen(channel.measure, channel.channel)) {
    if (is_near(seen.value))
      return Judgement::refuted(
          reason::Reached{what, limit, t.proved, t.from_measure(Interval::point(seen.value))}, 0,
          {{"rq.t", seen}});
  }
  const auto first_near = [inside, is_near](const bounds::Progression& values) {
    std::optional<Number> found;
    for (const Number& end : {inside.lo, inside.hi}) {
      for (const Number& value : values_around(values, end)) found = is_near(value) ? value : found;
    }
    return found;
  };
  judgement.tasks = {
      {.node = node.id, .wanted = {{channel.measure, channel.channel, is_near, first_near}}}};
  return judgement;
}

Judgement judge_result(const NodeCase& node, const RequantChannel& channel,
                       const TwoRoundings& two) {
  if (!channel.tensor) return Judgement::nothing_required();
  return quotient_within(node, channel, two, quantity::Result(), *channel.tensor, two.post_bias);
}

Judgement judge_unit(const NodeCase& node, const RequantChannel& channel,
                     const TwoRoundings& original, const Mode& mode, const RequantUnit& unit) {
  const bool allows_rewrites = node.target.allows_rewrites;
  const std::vector<Setting> settings = settings_of(unit, original.scale, allows_rewrites);
  if (settings.empty()) {
    return Judgement::refuted(
        reason::NoEqualPair{original.scale, shortened_by(unit, original.scale), unit.multiplier,
                            shifts_of(unit), allows_rewrites});
  }
  Alternatives ways;
  for (const Rounding rounding : roundings_to_try(unit, original)) {
    bool is_settled = false;
    for (const Setting& setting : worth_trying(settings, rounding, unit)) {
      if (setting.is_rewritten && ways.one_holds()) break;
      TwoRoundings two = original;
      two.scale = setting.scale;
      two.shortened = setting.shortened;
      two.target = rounding == Rounding::twice && !rounds_twice(rounding, setting)
                       ? Rounding::half_up
                       : rounding;
      Judgement judgement = judge_ranges(node, channel, two, unit);
      if (!judgement.fails()) judgement.require(judge_rounding(node, channel, two));
      if (setting.is_rewritten) judgement.rewrites.insert(Rewrite::equal_pair);
      judgement.uses = {{mode.index, rounding, !two.rounds_alike(), setting.shortened.has_value()}};
      is_settled = ways.add(std::move(judgement));
    }
    if (is_settled) break;
  }
  Judgement judgement = std::move(ways).best();
  if (unit.roundings.empty()) judgement.require(unstated(TargetMember::rounding));
  if (!unit.multiplier) judgement.require(unstated(TargetMember::multiplier));
  if (!unit.shift) judgement.require(unstated(TargetMember::shift));
  return judgement;
}

}  // namespace wai::audit
