#include "certifier/conditions/requant_conditions.hpp"

#include "bounds/weights.hpp"

namespace wai::audit {
namespace {

// Rewrite 3: what to take off the pre bias so that half_up floors.
std::optional<Number> lowering_for(const whg1::Requant::Channel& rq) {
  if (rq.rounding != whg1::Rounding::floor || rq.shift == 0 || rq.multiplier == 0)
    return std::nullopt;
  const Int128 half = Int128{1} << (rq.shift - 1);
  return half % rq.multiplier == 0 ? std::optional<Number>(half / rq.multiplier) : std::nullopt;
}

// Rewrite 3 is of no use to an entry that can only floor.
bool only_floors(const RequantUnit& unit) { return unit.roundings == std::vector{Rounding::floor}; }

// Where one entry takes the multiplier and fails for another reason, that reason is the finding,
// and the entries that cannot take it are an aside.
void fold_unusable_entries(Judgement& judgement) {
  std::vector<Objection>& objections = judgement.objections;
  const auto unusable =
      std::ranges::find(objections, cause_of(Quantity(quantity::Multiplier())), &Objection::cause);
  if (unusable == objections.end() || objections.size() == 1) return;
  std::vector<Reason> reasons = std::move(unusable->reasons);
  objections.erase(unusable);
  append(objections.front().against_other_entries, std::move(reasons));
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

RequantChannel clipped(RequantChannel channel, const std::optional<Interval>& reach) {
  if (reach) channel.t = clamped(channel.t, *reach);
  return channel;
}

Judgement doubted_after(const BeforeScaling& before, Judgement scaling) {
  if (before.may_clip_more) scaling.make_undetermined(Doubt::may_be_clipped_first);
  return scaling;
}

void place(std::optional<Limit>& limit, const std::function<Interval()>& values) {
  if (limit && limit->is_window()) limit = limit->placed_over(values());
}

}  // namespace

TwoRoundings as_in_model(const NodeCase& node, const whg1::Requant::Channel& rq) {
  TwoRoundings two{{rq.multiplier, rq.shift}, rq.rounding, rq.rounding, 0, rq.post_bias};
  two.second_shift = rq.shift - rq.first_shift();
  const whg1::TensorDecl& output =
      node.facts.model->graph.tensors[node.parameters->outputs.front()];
  if (output.policy == whg1::Policy::saturate) two.saturate = Interval::of(output.range);
  return two;
}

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
    place(unit.product, [&] { return node.proved(Key::rq_p); });
    place(unit.output, [&] { return node.proved(Key::rq_q); });
  }
  place(tensor_, [&] { return node.proof.result(); });
  const whg1::Requant* requant = whg1::requant_of(node.parameters->op);
  if (requant != nullptr && requant->bias_kind != whg1::BiasKind::none) {
    place(requant->bias_kind == whg1::BiasKind::pre ? bias_ : post_bias_,
          [&] { return Interval::of(bounds::summarise(requant->biases).range); });
  }
}

std::optional<RequantChannel> RequantJudge::channel_at(const RequantPlace& place) const {
  if (node_.parameters == nullptr) return std::nullopt;
  const auto* chscale = std::get_if<whg1::Chscale>(&node_.parameters->op);
  const std::uint32_t first = place.run.channels.first;
  return RequantChannel{chscale != nullptr ? chscale->channel(place.row, first)
                                           : whg1::requant_of(node_.parameters->op)->channel(first),
                        node_.proved(place.run, Key::rq_t),
                        Measure::of(node_.id, Key::rq_t, place.row),
                        place.channel,
                        place.run.channels,
                        tensor_};
}

Judgement RequantJudge::judge_bias(std::int64_t bias, const Number& moved) const {
  if (units_.empty() && !mode_.judges_bias_alone) return Judgement::nothing_required();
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
  const std::optional<RequantChannel> known = channel_at(place);
  Judgement post_bias = judge_post_bias(known);
  if (units_.empty() || !known) {
    post_bias.make_undetermined(Doubt::software_may_add_bias);
    const BeforeScaling before = bias_conditions(known ? known->rq.pre_bias : 0, 0);
    Judgement judgement = before.judgement;
    if (!units_.empty()) judgement.require(needs_model(Missing::requantisation));
    judgement.require(std::move(post_bias));
    if (tensor_)
      judgement.require(
          known ? doubted_after(before, judge_result(node_, clipped(*known, before.reach),
                                                     as_in_model(node_, known->rq)))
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
    const BeforeScaling before = bias_conditions(rq.pre_bias, lowered);
    Judgement judgement = before.judgement;
    if (!judgement.fails()) {
      Judgement scaling = doubted_after(before, judge_scaling(channel, two, before.reach));
      // Our way to divide can show that the target has one, but not that it has none.
      const bool averages = has_duty(node_.origin, whg1::Origin::Duty::average);
      judgement.require(averages && !scaling.holds() ? Judgement::open(reason::UnstatedDivision())
                                                     : std::move(scaling));
    }
    if (lowered != 0) judgement.rewrites.insert(Rewrite::floor_by_bias);
    return judgement;
  };
  Alternatives ways;
  ways.add(judge_lowered(0));
  if (!ways.one_holds() && node_.target.allows_rewrites &&
      !std::ranges::all_of(units_, only_floors)) {
    if (const auto lowering = lowering_for(rq)) ways.add(judge_lowered(*lowering));
  }
  Judgement judgement = std::move(ways).best();
  judgement.require(std::move(post_bias));
  return judgement;
}

// A channel whose result never changes needs no unit, so a refutation must also show it changing.
Judgement RequantJudge::judge_scaling(const RequantChannel& channel, const TwoRoundings& original,
                                      const std::optional<Interval>& reach) const {
  Alternatives ways;
  for (const RequantUnit& unit : units_) {
    if (original.lowered != 0 && only_floors(unit)) continue;
    if (ways.add(judge_unit(node_, clipped(channel, reach), original, mode_, unit))) break;
  }
  const bool may_skip = node_.target.allows_rewrites && !ways.one_holds();
  if (may_skip && node_.proof.proved && original.is_constant(channel.t)) {
    Judgement constant =
        judge_result(node_, clipped(channel, reach), as_in_model(node_, channel.rq));
    constant.rewrites.insert(Rewrite::constant_result);
    ways.add(std::move(constant));
    return std::move(ways).best();
  }
  Judgement judgement = std::move(ways).best();
  fold_unusable_entries(judgement);
  const auto seen = node_.facts.attained.of(channel.measure, channel.channel);
  if (!may_skip || !node_.facts.can_run(node_.id) ||
      (seen && !original.is_constant(seen->interval())))
    return judgement;
  judgement.make_undetermined(Doubt::may_be_constant);
  judgement.tasks.push_back(
      {node_.id,
       1,
       {{channel.measure, channel.channel, bounds::Direction::up, channel.t.hi},
        {channel.measure, channel.channel, bounds::Direction::down, channel.t.lo}}});
  return judgement;
}

}  // namespace wai::audit
