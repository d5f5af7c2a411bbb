// Whether a mode can add up the products of a conv or conv_transpose.
#include "certifier/conditions/conditions.hpp"
#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t most_weights_after_time = std::size_t{1} << 16U;

class ModeJudge {
 public:
  ModeJudge(const Convolution& sum, const Mode& mode)
      : sum_(sum),
        node_(sum.node),
        mode_(mode),
        requant_(node_, mode),
        activations_(judge_activations(sum, mode)),
        offset_(activations_.offset.value_or(0)),
        inputs_(node_.facts.input_of(node_.id).each()),
        sums_(node_.proved(sum.keys.acc)) {
    if (!node_.proof.proved || !mode.partial || !mode.partial->range.is_window()) return;
    for (const bounds::ChannelProof& run : node_.proof.runs)
      few_terms_ = hull(few_terms_, few_terms_of(run));
  }

  Judgement judge() const {
    Judgement all = activations_.judgement;
    all.require(judge_weights(sum_, mode_));
    if (!mode_.accumulator) all.require(unstated(TargetMember::accumulator));
    if (all.fails()) return all;
    const bool reads_every_weight = (offset_ != 0 || mode_.partial) && sum_.kernel &&
                                    sum_.kernel->weights.size() > most_weights_after_time;
    for (const bounds::ChannelProof& run : node_.proof.runs) {
      if (reads_every_weight && node_.effort.expired()) {
        all.require(Judgement::open(reason::OutOfTime()));
        break;
      }
      Judgement own = judge_channel(run);
      node_.locate(own, run.channels);
      all.require(std::move(own));
    }
    if (all.outcome == Outcome::undetermined && activations_.offset &&
        !activations_.offset_is_certain) {
      append(all.tasks, node_.tasks_for_input_ends());
    }
    return all;
  }

 private:
  Judgement judge_channel(const bounds::ChannelProof& run) const {
    const Interval partial = partial_sums(run);
    Judgement all = requant_.judge(
        {run, run.channels.first}, [&](std::int64_t pre_bias, const Number& lowered) {
          return if_offset_known([&] { return judge_with_bias(run, partial, pre_bias, lowered); });
        });
    if (mode_.partial) all.require(if_offset_known([&] { return judge_few_terms(run, partial); }));
    return all;
  }

  // Without an offset the mode is already open. With one that a tighter proof might shrink, what
  // depends on it can hold but cannot be refuted.
  Judgement if_offset_known(const std::function<Judgement()>& judge_it) const {
    if (!activations_.offset) return Judgement::nothing_required();
    Judgement judgement = judge_it();
    if (!activations_.offset_is_certain) judgement.make_undetermined(Doubt::offset_may_be_less);
    return judgement;
  }

  // Of the rewritten terms, without the bias.
  Interval partial_sums(const bounds::ChannelProof& run) const {
    const Interval& plain = run.sum.value().partial;
    if (offset_ == 0) return plain;
    const bounds::WeightSums& weights = sum_.weights[run.channels.first].sums;
    const Interval through_plain =
        math_.sum(plain, math_.scaled(offset_, {weights.negative, weights.positive}));
    const Interval direct = bound_sum(*sum_.kernel, run.channels.first, {inputs_, offset_},
                                      bounds::Reach::inside, math_)
                                .partial;
    return common_part(direct, through_plain);
  }

  std::optional<Measure> terms(std::size_t count) const {
    if (offset_.bits() > Bits{64}) return std::nullopt;
    return Measure::of_terms(node_.id, count, static_cast<std::int64_t>(offset_.small()));
  }

  Judgement judge_with_bias(const bounds::ChannelProof& run, const Interval& partial,
                            std::int64_t bias, const Number& lowered) const {
    const std::uint32_t channel = run.channels.first;
    const bounds::WeightSums weights =
        offset_ == 0 ? bounds::WeightSums() : sum_.weights[channel].sums;
    const Number added = math_.multiply(offset_, weights.positive + weights.negative);
    const Number moved = -math_.add(added, lowered);
    const bool has_bias = !mode_.requant.empty();
    Judgement all = requant_.judge_bias(bias, moved);
    if (!mode_.accumulator) return all;

    const Number in_sum = has_bias && !mode_.bias_after ? math_.add(bias, moved) : 0;
    const ChannelValue sum = mode_.wraps ? finished_sum(run, math_.add(added, in_sum), bias)
                                         : partial_sum(channel, partial, in_sum, bias);
    const Limit limit = mode_.accumulator->placed_over(
        mode_.wraps && !mode_.accumulator->admits(sums_) ? node_.proved(Key::rq_t) : sums_);
    AccumulatorRange& range = all.sums.emplace(AccumulatorRange{limit});
    if (node_.proof.proved) range.proved.add(sum.proved);
    if (const auto attained = node_.attained(sum)) range.attained.add(*attained);
    const quantity::Sum what{sum_.keys.acc, offset_, mode_.wraps, in_sum == 0 && bias != 0};
    all.require(node_.within(what, limit, sum));
    return math_.saturated() ? saturated() : all;
  }

  ChannelValue finished_sum(const bounds::ChannelProof& run, const Number& added,
                            std::int64_t model_bias) const {
    const auto from_t = [this, moved = math_.subtract(added, model_bias)](const Interval& t) {
      return math_.offset(t, moved);
    };
    return {math_.offset(run.sum.value().finished, added), Measure::of(node_.id, Key::rq_t),
            run.channels.first, from_t};
  }

  // The evaluator's accumulator has the model's bias in the end of its own sign.
  ChannelValue partial_sum(std::uint32_t channel, const Interval& partial, const Number& bias,
                           std::int64_t model_bias) const {
    const Interval put_in = with_zero(Interval::point(bias));
    const Interval taken_out = with_zero(Interval::point(offset_ == 0 ? model_bias : 0));
    const auto from_measure = [this, put_in, taken_out](const Interval& seen) {
      return math_.sum(
          {math_.subtract(seen.lo, taken_out.lo), math_.subtract(seen.hi, taken_out.hi)}, put_in);
    };
    return {math_.sum(partial, put_in),
            offset_ == 0 ? Measure::of(node_.id, sum_.keys.acc) : terms(Measure::all_terms),
            channel, from_measure};
  }

  // Without the weights, each of them may be the widest.
  Interval few_terms_of(const bounds::ChannelProof& run) const {
    const std::size_t count = mode_.partial.value().terms;
    if (sum_.kernel)
      return bound_few_terms(*sum_.kernel, run.channels.first, {inputs_, offset_}, count, math_);
    return common_part(Math().scaled(count, with_zero(run.sum.value().term)), sums_);
  }

  Judgement judge_few_terms(const bounds::ChannelProof& run, const Interval& partial) const {
    const std::size_t count = mode_.partial.value().terms;
    const Limit limit = mode_.partial->range.placed_over(few_terms_);
    if (node_.proof.proved && limit.range().holds(partial) && !math_.saturated())
      return Judgement::met();
    const Interval proved = common_part(few_terms_of(run), partial);
    if (math_.saturated()) return saturated();
    return node_.within(quantity::FewProducts{count, offset_}, limit,
                        {proved, terms(count), run.channels.first});
  }

  const Convolution& sum_;
  const NodeCase& node_;
  const Mode& mode_;
  Math math_;
  RequantJudge requant_;
  Activations activations_;
  Number offset_;
  std::vector<Interval> inputs_;
  Interval sums_;
  Interval few_terms_;  // of all channels, if a window has to be placed over them
};

}  // namespace

Judgement judge_convolution(const Convolution& sum) {
  const NodeCase& node = sum.node;
  Judgement all = judge_kernel_limits(sum);
  if (node.target.modes.empty()) {
    all.require(unstated(TargetMember::modes));
    return all;
  }
  Alternatives modes;
  for (std::size_t index = 0; index < node.target.modes.size(); ++index) {
    Judgement judgement = ModeJudge(sum, node.target.modes[index]).judge();
    for (Objection& objection : judgement.objections) {
      objection.modes = {index};
      if (objection.cause.rule != rules::accumulator) continue;
      // An offset changes the terms, and then no count of them is proved.
      const AccumulatorRange& sums = judgement.sums.value();
      const bool same_terms = !judgement.rewrites.contains(Rewrite::offset_activations);
      objection.sum_needs = {sums.limit, sums.proved.interval(),
                             same_terms ? node.proved(sum.keys.term) : sums.proved.interval()};
    }
    // A mode that is out on its operands is still drawn against its accumulator.
    if (const auto& limit = node.target.modes[index].accumulator;
        limit && !judgement.sums && node.proof.proved) {
      judgement.sums.emplace(AccumulatorRange{*limit}).proved.add(node.proved(sum.keys.acc));
    }
    if (modes.add(std::move(judgement))) break;
  }
  all.require(std::move(modes).best());
  return all;
}

}  // namespace wai::audit
