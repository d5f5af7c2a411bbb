#include "certifier/conditions/requant_conditions.hpp"

#include "bounds/weights.hpp"

namespace wai::audit {
namespace {

struct Pair {
  Number multiplier;
  std::uint32_t shift = 0;
};

// Rewrite 1: each (m * 2^k, s + k) that the unit can hold. The model's own comes first, and then
// the others from the greatest shift down.
std::vector<Pair> pairs_that_fit(const whg1::Requant::Channel& rq, const RequantUnit& unit) {
  const Range shifts = unit.shift.value_or(Range{0, 127});
  std::vector<Pair> pairs;
  for (auto shift = static_cast<std::uint32_t>(shifts.hi) + 1; shift-- > shifts.lo;) {
    const Math math;
    const Number power =
        Number::power_of_two(shift > rq.shift ? shift - rq.shift : rq.shift - shift);
    if (shift < rq.shift && math.remainder(rq.multiplier, power) != 0) break;
    const Number multiplier =
        shift < rq.shift ? Math::divide(rq.multiplier, power) : math.multiply(rq.multiplier, power);
    if (unit.multiplier && !unit.multiplier->admits(Interval::point(multiplier))) continue;
    pairs.insert(shift == rq.shift ? pairs.begin() : pairs.end(), {multiplier, shift});
  }
  return pairs;
}

// Rewrite 3: what to take off the pre bias so that half_up floors.
std::optional<Number> lowering_for(const whg1::Requant::Channel& rq) {
  if (rq.rounding != whg1::Rounding::floor || rq.shift == 0 || rq.multiplier == 0)
    return std::nullopt;
  const Int128 half = Int128{1} << (rq.shift - 1);
  return half % rq.multiplier == 0 ? std::optional<Number>(half / rq.multiplier) : std::nullopt;
}

// The integers t with -2^exponent <= t < 2^exponent.
Limit below_power_of_two(std::int64_t exponent) {
  if (exponent < 0) return Limit(Interval{0, 0});
  return Limit(Interval::of_width(
      Bits{static_cast<std::uint32_t>(std::min<std::int64_t>(exponent + 1, Limit::most_bits))}));
}

// A quantity that follows rq.t through a function that rises or falls with it.
ChannelValue following_t(const RequantChannel& channel,
                         const std::function<Number(const Number&)>& f) {
  const auto image = [f](const Interval& t) { return Interval::between(f(t.lo), f(t.hi)); };
  return {image(channel.t), channel.measure, channel.channel, image,
          f(channel.t.lo) > f(channel.t.hi)};
}

bool is_constant(const TwoRoundings& two, const Interval& t) {
  const Math math;
  return two.after_policy(two.model_quotient(t.lo, math), math) ==
             two.after_policy(two.model_quotient(t.hi, math), math) &&
         !math.saturated();
}

// Where one entry takes the multiplier and fails for another reason, that reason is the finding,
// and the entries that cannot take it are an aside.
void fold_unusable_entries(Judgement& judgement) {
  std::vector<Objection>& objections = judgement.objections;
  const auto unusable = std::ranges::find(objections, rules::multiplier,
                                          [](const Objection& one) { return one.cause.rule; });
  if (unusable == objections.end() || objections.size() == 1) return;
  std::vector<Reason> reasons = std::move(unusable->reasons);
  objections.erase(unusable);
  append(objections.front().against_other_entries, std::move(reasons));
}

std::optional<RequantChannel> channel_at(const NodeCase& node, const RequantPlace& place) {
  if (node.parameters == nullptr) return std::nullopt;
  const auto* chscale = std::get_if<whg1::Chscale>(&node.parameters->op);
  const std::uint32_t first = place.run.channels.first;
  return RequantChannel{chscale != nullptr ? chscale->channel(place.row, first)
                                           : whg1::requant_of(node.parameters->op)->channel(first),
                        node.proved(place.run, Key::rq_t),
                        Measure::of(node.id, Key::rq_t, place.row), place.channel};
}

// The model's rounding on both sides.
TwoRoundings as_in_model(const NodeCase& node, const whg1::Requant::Channel& rq) {
  TwoRoundings two{rq.multiplier, rq.shift, rq.rounding, rq.rounding, 0, rq.post_bias};
  const whg1::TensorDecl& output =
      node.facts.model->graph.tensors[node.parameters->outputs.front()];
  if (output.policy == whg1::Policy::saturate) two.saturate = Interval::of(output.range);
  return two;
}

// rq.y is rq.q plus the post bias, and a convolution's rq.q holds 0 in every channel.
Interval possible_post_biases(const NodeCase& node) {
  const Interval& q = node.certified.intermediates.at(Key::rq_q);
  const Interval& y = node.certified.intermediates.at(Key::rq_y);
  if (node.is<whg1::Conv, whg1::ConvTranspose>()) return y;
  return node.is<whg1::Rescale>() ? Math().sum(y, {-q.hi, -q.lo}) : Interval();
}

Interval multipliers_of(const whg1::Operator& op) {
  const whg1::Requant* requant = whg1::requant_of(op);
  const whg1::IntArray& stored =
      requant != nullptr ? requant->multipliers : std::get<whg1::Chscale>(op).multipliers;
  return stored.size() == 0 ? Interval::point(1) : Interval::of(bounds::summarise(stored).range);
}

void place(std::optional<Limit>& limit, const std::function<Interval()>& values) {
  if (limit && limit->is_window()) limit = limit->placed_over(values());
}

}  // namespace

RequantJudge::RequantJudge(const NodeCase& node, const Mode& mode)
    : node_(node),
      mode_(mode),
      units_(mode.requant),
      tensor_(node.target.tensor),
      bias_(mode.bias),
      post_bias_(tensor_) {
  if (node.parameters == nullptr) return;
  for (RequantUnit& unit : units_) {
    place(unit.multiplier, [&] { return multipliers_of(node.parameters->op); });
    place(unit.input, [&] { return node.proved(Key::rq_t); });
    place(unit.output, [&] { return node.proved(Key::rq_q); });
  }
  place(tensor_, [&] { return node.proof.result(); });
  const whg1::Requant* requant = whg1::requant_of(node.parameters->op);
  if (requant != nullptr && requant->bias_kind != whg1::BiasKind::none) {
    place(requant->bias_kind == whg1::BiasKind::pre ? bias_ : post_bias_,
          [&] { return Interval::of(bounds::summarise(requant->biases).range); });
  }
}

Judgement RequantJudge::judge_bias(std::int64_t bias, const Number& moved) const {
  if (units_.empty()) return Judgement::nothing_required();
  if (node_.parameters == nullptr) return needs_model(Missing::requantisation);
  const Math math;
  const Number rewritten = math.add(bias, moved);
  if (math.saturated()) return saturated();
  if (!bias_) return rewritten == 0 ? Judgement::nothing_required() : unstated(TargetMember::bias);
  return constant_within(quantity::PreBias{moved == 0 ? std::nullopt : std::optional(bias)}, *bias_,
                         rewritten);
}

Judgement RequantJudge::judge_post_bias(const std::optional<RequantChannel>& channel) const {
  const Interval possible =
      channel ? Interval::point(channel->rq.post_bias) : possible_post_biases(node_);
  if (!post_bias_ || possible == Interval()) return Judgement::nothing_required();
  if (channel) return constant_within(quantity::PostBias(), *post_bias_, channel->rq.post_bias);
  return post_bias_->admits(possible) ? Judgement::met() : needs_model(Missing::post_bias);
}

Judgement RequantJudge::judge(const RequantPlace& place,
                              const BiasConditions& bias_conditions) const {
  const std::optional<RequantChannel> known = channel_at(node_, place);
  Judgement post_bias = judge_post_bias(known);
  if (units_.empty() || !known) {
    post_bias.make_undetermined(Doubt::software_may_add_bias);
    Judgement judgement = bias_conditions(known ? known->rq.pre_bias : 0, 0);
    if (!units_.empty()) judgement.require(needs_model(Missing::requantisation));
    judgement.require(std::move(post_bias));
    if (tensor_)
      judgement.require(known ? judge_result(*known, as_in_model(node_, known->rq))
                              : node_.result_within(*tensor_));
    if (units_.empty() && !mode_.software_requant)
      judgement.require(unstated(TargetMember::requant));
    return judgement;
  }

  const RequantChannel& channel = *known;
  const whg1::Requant::Channel& rq = channel.rq;
  TwoRoundings two = as_in_model(node_, rq);
  const auto judge_lowered = [&](const Number& lowered) {
    two.lowered = lowered;
    Judgement judgement = bias_conditions(rq.pre_bias, lowered);
    if (!judgement.fails()) judgement.require(judge_scaling(channel, two));
    if (lowered != 0) judgement.rewrites.insert(Rewrite::floor_by_bias);
    return judgement;
  };
  Alternatives ways;
  if (const auto lowering = lowering_for(rq); !ways.add(judge_lowered(0)) && lowering)
    ways.add(judge_lowered(*lowering));
  Judgement judgement = std::move(ways).best();
  judgement.require(std::move(post_bias));
  return judgement;
}

// A channel whose result never changes needs no unit, so a refutation must also show it changing.
Judgement RequantJudge::judge_scaling(const RequantChannel& channel,
                                      const TwoRoundings& original) const {
  Alternatives ways;
  for (const RequantUnit& unit : units_) {
    if (ways.add(judge_unit(channel, original, unit))) return std::move(ways).best();
  }
  if (node_.proof.proved && is_constant(original, channel.t)) {
    TwoRoundings unchanged = original;
    unchanged.lowered = 0;
    Judgement constant = judge_result(channel, unchanged);
    constant.rewrites.insert(Rewrite::constant_result);
    ways.add(std::move(constant));
    return std::move(ways).best();
  }
  Judgement judgement = std::move(ways).best();
  fold_unusable_entries(judgement);
  const auto seen = node_.facts.attained.of(channel.measure, channel.channel);
  if (!node_.facts.runnable || (seen && !is_constant(original, seen->interval()))) return judgement;
  judgement.make_undetermined(Doubt::may_be_constant);
  judgement.tasks.push_back(
      {node_.id,
       1,
       {{channel.measure, channel.channel, bounds::Direction::up, channel.t.hi},
        {channel.measure, channel.channel, bounds::Direction::down, channel.t.lo}}});
  return judgement;
}

Judgement RequantJudge::judge_unit(const RequantChannel& channel, const TwoRoundings& original,
                                   const RequantUnit& unit) const {
  const std::vector<Pair> pairs = pairs_that_fit(channel.rq, unit);
  if (pairs.empty())
    return Judgement::refuted(
        reason::NoEqualPair{channel.rq, unit.multiplier, unit.shift.value_or(Range{0, 127})});
  const Rounding wanted = original.lowered == 0 ? original.model : Rounding::half_up;
  std::vector<Rounding> roundings = unit.roundings.empty() ? std::vector{wanted} : unit.roundings;
  std::ranges::stable_partition(roundings, [&](Rounding rounding) { return rounding == wanted; });

  Alternatives ways;
  const auto try_all = [&] {
    for (const Rounding rounding : roundings) {
      // Unless it rounds twice, a pair changes only input_pow2, which a greater shift makes easier.
      std::optional<std::uint32_t> greatest_tried;
      for (const auto& [multiplier, shift] : pairs) {
        const bool twice = rounding == Rounding::twice && shift > first_of_two_shifts;
        if (!twice && greatest_tried && (shift < *greatest_tried || !unit.input_pow2)) continue;
        if (!twice) greatest_tried = shift;
        TwoRoundings two = original;
        two.multiplier = multiplier;
        two.shift = shift;
        two.target = rounding == Rounding::twice && !twice ? Rounding::half_up : rounding;
        Judgement judgement = judge_ranges(channel, two, unit);
        if (!judgement.fails()) judgement.require(judge_rounding(node_, channel, two));
        if (shift != original.shift) judgement.rewrites.insert(Rewrite::equal_pair);
        if (ways.add(std::move(judgement))) return;
      }
    }
  };
  try_all();
  Judgement judgement = std::move(ways).best();
  if (unit.roundings.empty()) judgement.require(unstated(TargetMember::rounding));
  if (!unit.multiplier) judgement.require(unstated(TargetMember::multiplier));
  if (!unit.shift) judgement.require(unstated(TargetMember::shift));
  return judgement;
}

Judgement RequantJudge::judge_ranges(const RequantChannel& channel, const TwoRoundings& two,
                                     const RequantUnit& unit) const {
  const Math math;
  const ChannelValue t =
      following_t(channel, [&](const Number& value) { return math.subtract(value, two.lowered); });

  Judgement all = judge_result(channel, two);
  if (unit.multiplier && unit.multiplier->is_window())
    all.require(constant_within(quantity::Multiplier(), *unit.multiplier, two.multiplier));
  if (unit.input)
    all.require(node_.within(quantity::RequantInput{two.lowered, {}}, *unit.input, t));
  if (unit.input_pow2) {
    const Limit limit = below_power_of_two(two.shift + *unit.input_pow2);
    all.require(node_.within(quantity::RequantInput{two.lowered, two.shift}, limit, t));
  }
  if (unit.output) {
    const ChannelValue q =
        following_t(channel, [&](const Number& value) { return two.target_quotient(value, math); });
    all.require(node_.within(quantity::RequantOutput(), *unit.output, q));
  }
  return math.saturated() ? saturated() : all;
}

Judgement RequantJudge::judge_result(const RequantChannel& channel, const TwoRoundings& two) const {
  if (!tensor_) return Judgement::nothing_required();
  const Math math;
  const ChannelValue result = following_t(channel, [&](const Number& t) {
    return math.add(two.target_quotient(t, math), two.post_bias);
  });
  Judgement judgement = node_.within(quantity::Result(), *tensor_, result);
  return math.saturated() ? saturated() : judgement;
}

}  // namespace wai::audit
