// Whether a mode can add up the products of a conv or conv_transpose.
#include "certifier/conditions/channel_sum.hpp"
#include "certifier/conditions/conditions.hpp"
#include "certifier/conditions/figures.hpp"
#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t most_weights_after_time = std::size_t{1} << 16U;

class SumJudge {
 public:
  SumJudge(const Convolution& sum, const Mode& mode, const Activations& activations)
      : sum_(sum),
        node_(sum.node),
        mode_(mode),
        requant_(node_, mode),
        activations_(activations),
        offset_(activations_.offset.value_or(0)),

        sums_(node_.proved(sum.keys.acc)) {
    if (sum.kernel && (offset_ != 0 || mode.partial))
      own_sums_.emplace(*sum.kernel, node_.input().each(), offset_, math_);
    if (!node_.proof.proved || !mode.partial || !mode.partial->range.is_window()) return;
    for (const bounds::ChannelProof& run : node_.proof.runs)
      few_terms_ = hull(few_terms_, few_terms_of(run));
  }

  Judgement judge() const {
    Judgement all = Judgement::nothing_required();
    const bool reads_every_weight =
        own_sums_ && sum_.kernel->weights.size() > most_weights_after_time;
    Interval terms;
    for (const bounds::ChannelProof& run : node_.proof.runs) {
      if (node_.stops_after(run.channels.first) || (reads_every_weight && node_.effort.expired())) {
        all.require(Judgement::open(reason::OutOfTime()));
        break;
      }
      const Interval partial = partial_sums(run);
      terms = hull(terms, partial);
      Judgement own = judge_channel(run, partial);
      node_.locate(own, run.channels);
      all.require(std::move(own));
    }
    if (all.outcome == Outcome::undetermined && activations_.offset &&
        !activations_.offset_is_certain)
      append(all.tasks, node_.tasks_for_input_ends());
    for (Objection& objection : all.objections) {
      if (objection.cause.rule != rules::accumulator) continue;
      // An offset changes the terms, and then no count of them is proved.
      objection.sum_needs = {
          all.sums.value().limit, all.sums->proved.interval(), terms,
          offset_ == 0 ? node_.proved(sum_.keys.term) : all.sums->proved.interval()};
    }
    return all;
  }

 private:
  // Without an offset the mode is already open, and nothing that depends on one is judged.
  Judgement judge_channel(const bounds::ChannelProof& run, const Interval& partial) const {
    const auto before_scaling = [&](std::int64_t pre_bias, const Number& lowered) {
      BeforeScaling before = activations_.offset ? judge_with_bias(run, partial, pre_bias, lowered)
                                                 : BeforeScaling{Judgement::nothing_required()};
      before.may_clip_more =
          mode_.overflow == Overflow::saturate &&
          (!before.reach || !activations_.offset_is_certain || mode_.accumulator->is_window());
      return before;
    };
    Judgement all = mode_.partial && activations_.offset ? doubted(judge_few_terms(run, partial))
                                                         : Judgement::nothing_required();
    all.require(requant_.judge({run, run.channels.first}, before_scaling));
    return all;
  }

  // What depends on an offset that a tighter proof might shrink can hold, but cannot be refuted.
  Judgement doubted(Judgement judgement) const {
    if (!activations_.offset_is_certain) judgement.make_undetermined(Doubt::offset_may_be_less);
    return math_.saturated() ? saturated() : judgement;
  }

  // Of the rewritten terms, without the bias.
  Interval partial_sums(const bounds::ChannelProof& run) const {
    const Interval& plain = run.sum.value().partial;
    if (offset_ == 0) return plain;
    const bounds::WeightSums& weights = sum_.weights[run.channels.first].sums;
    const Interval through_plain =
        math_.sum(plain, math_.scaled(offset_, {weights.negative, weights.positive}));
    const Interval direct =
        own_sums_.value().of_all_terms(run.channels.first, bounds::Reach::inside).partial;
    return common_part(direct, through_plain);
  }

  std::optional<Measure> terms(std::size_t count) const {
    if (offset_.bits() > Bits{64}) return std::nullopt;
    return Measure::of_terms(node_.id, count, static_cast<std::int64_t>(offset_.small()));
  }

  BeforeScaling judge_with_bias(const bounds::ChannelProof& run, const Interval& partial,
                                std::int64_t bias, const Number& lowered) const {
    const std::uint32_t channel = run.channels.first;
    const bounds::WeightSums weights =
        offset_ == 0 ? bounds::WeightSums() : sum_.weights[channel].sums;
    const Number added = math_.multiply(offset_, weights.positive + weights.negative);
    const Number moved = -math_.add(added, lowered);
    Judgement all = requant_.judge_bias(bias, moved);
    // The offset that is really needed lies between 0 and this one.
    if (all.fails() && !activations_.offset_is_certain &&
        requant_.judge_bias(bias, -lowered).fails() &&
        !intersection(math_.offset(Interval::between(-lowered, moved), bias),
                      mode_.bias.value().range()))
      return {std::move(all)};
    if (!mode_.accumulator) return {doubted(std::move(all))};

    const bool adds_bias =
        (!mode_.requant.empty() || node_.target.judges_only_sums) && !mode_.bias_after;
    const ChannelSum sum{channel, partial, math_.offset(run.sum.value().finished, added),
                         adds_bias ? math_.add(bias, moved) : 0, math_.subtract(bias, added)};
    const Limit limit = mode_.accumulator->placed_over(
        wraps() && !mode_.accumulator->admits(sums_) ? node_.proved(Key::rq_t) : sums_);
    const ChannelValue value = traced(sum, bias);
    AccumulatorRange& range = all.sums.emplace(AccumulatorRange{limit});
    if (node_.proof.proved) range.proved.add(value.proved);
    for (const ChannelValue& way : {value, from_terms(sum)}) {
      if (const auto attained = node_.attained(way)) range.attained.add(*attained);
    }
    // A bias that is too large is the cause, where the terms alone would fit.
    if (!all.fails() || !limit.admits(partial)) all.require(judge_accumulator(sum, limit, bias));
    if (mode_.overflow != Overflow::saturate) return {doubted(std::move(all))};
    const Interval reach = sum.as_t(limit.range(), math_);
    return {doubted(std::move(all)), reach};
  }

  bool wraps() const { return mode_.overflow == Overflow::wrap; }

  ChannelValue from_terms(const ChannelSum& sum) const {
    const auto add_bias = [this, bias = sum.bias](const Interval& x) {
      return wraps() ? math_.offset(x, bias) : with_bias(x, bias, math_);
    };
    return {add_bias(wraps() ? sum.finished : sum.partial),
            terms(wraps() ? Measure::finished_sum : Measure::all_terms), sum.channel, add_bias};
  }

  // The same value from what every decode shows, where that is enough: rq.t, or the evaluator's
  // accumulator, which has the model's bias in the end of its own sign.
  ChannelValue traced(const ChannelSum& sum, std::int64_t model_bias) const {
    ChannelValue value = from_terms(sum);
    if (offset_ != 0 && !wraps()) return value;
    const Interval extra =
        wraps() ? Interval::point(sum.to_t) : with_zero(Interval::point(model_bias));
    value.measure = Measure::of(node_.id, wraps() ? Key::rq_t : sum_.keys.acc);
    value.from_measure = [this, extra, add_bias = value.from_measure](const Interval& seen) {
      return add_bias({math_.subtract(seen.lo, extra.lo), math_.subtract(seen.hi, extra.hi)});
    };
    return value;
  }

  Judgement judge_accumulator(const ChannelSum& sum, const Limit& limit,
                              std::int64_t model_bias) const {
    const bool is_models = offset_ == 0 && sum.bias == model_bias;
    const quantity::Sum what{sum_.keys.acc, offset_, wraps(),
                             sum.bias == model_bias ? std::nullopt : std::optional(sum.bias)};
    Judgement judgement = node_.within(what, limit, traced(sum, model_bias));
    const bool saturates = mode_.overflow == Overflow::saturate;
    if (judgement.holds() || !node_.proof.proved || !sum_.kernel || (is_models && !saturates))
      return judgement;

    // Only the target forms this sum, and only the measure of its terms says where.
    Judgement by_terms = saturates ? judge_saturating(node_, what, limit, sum, from_terms(sum))
                                   : node_.within(what, limit, from_terms(sum));
    if (judgement.fails() && !by_terms.fails() && !saturates) {
      judgement.tasks = std::move(by_terms.tasks);
      return judgement;
    }
    for (Objection& objection : by_terms.objections) {
      for (Shown& shown : objection.shown) restate_as_traced(shown, sum, model_bias);
    }
    return by_terms;
  }

  // A witness states a value that `run --trace` shows, wherever there is one.
  void restate_as_traced(Shown& shown, const ChannelSum& sum, std::int64_t model_bias) const {
    Int128& value = shown.observation.value;
    if (wraps()) {
      shown.key = name_of(Key::rq_t);
      value = math_.add(value, sum.to_t).small();
    } else if (offset_ == 0 && (value > 0) == (model_bias > 0) && value != 0) {
      value += model_bias;
    }
  }

  // Without the weights, each of them may be the widest.
  Interval few_terms_of(const bounds::ChannelProof& run) const {
    const std::size_t count = mode_.partial.value().terms;
    if (own_sums_) return own_sums_->of_few_terms(run.channels.first, count);
    return common_part(Math().scaled(count, with_zero(run.sum.value().term)), sums_);
  }

  Judgement judge_few_terms(const bounds::ChannelProof& run, const Interval& partial) const {
    const std::size_t count = mode_.partial.value().terms;
    const Limit limit = mode_.partial->range.placed_over(few_terms_);
    if (node_.proof.proved && limit.range().holds(partial))
      return met_within(quantity::FewProducts{count, offset_}, limit, partial);
    return node_.within(
        quantity::FewProducts{count, offset_}, limit,
        {common_part(few_terms_of(run), partial), terms(count), run.channels.first});
  }

  const Convolution& sum_;
  const NodeCase& node_;
  const Mode& mode_;
  Math math_;
  RequantJudge requant_;
  const Activations& activations_;
  Number offset_;
  std::optional<bounds::ChannelSums> own_sums_;  // if the mode forms others than are proved
  Interval sums_;
  Interval few_terms_;  // of all channels, if a window has to be placed over them
};

}  // namespace

Judgement judge_channels(const Convolution& sum, const Mode& mode, const Activations& activations) {
  return SumJudge(sum, mode, activations).judge();
}

}  // namespace wai::audit
