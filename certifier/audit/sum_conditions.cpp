#include "certifier/audit/sum_conditions.hpp"

#include <fmt/core.h>

#include "certifier/audit/operand_conditions.hpp"
#include "certifier/audit/requant_conditions.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t most_weights_after_time = std::size_t{1} << 16U;

class ModeJudge {
 public:
  ModeJudge(const NodeCase& node, const bounds::Kernel& kernel,
            std::span<const bounds::WeightSummary> weights, const Mode& mode)
      : node_(node),
        kernel_(kernel),
        weights_(weights),
        mode_(mode),
        requant_(node, mode),
        activations_(judge_activations(node, kernel, mode)),
        offset_(activations_.offset.value_or(0)),
        inputs_(node.knowledge.proof.tensors[node.node.inputs.front()].each()),
        sums_(node.proved(kernel.keys.acc)) {
    if (!mode.partial || !mode.partial->range.is_window()) return;
    for (std::uint32_t channel = 0; channel < kernel.out_channels; ++channel) {
      few_terms_ = hull(few_terms_, bound_few_terms(kernel, channel, {inputs_, offset_},
                                                    mode.partial->terms, math_));
    }
  }

  Judgement judge() const {
    Judgement all = activations_.judgement;
    all.require(judge_weights(weights_, mode_));
    if (!mode_.accumulator) all.require(unstated("accumulator"));
    if (all.fails()) return all;
    const bool reads_every_weight =
        (offset_ != 0 || mode_.partial) && kernel_.weights.size() > most_weights_after_time;
    for (const bounds::ChannelProof& run : node_.proof.runs) {
      if (reads_every_weight && node_.effort.expired()) {
        all.require(
            Judgement::of({.rule = rules::time_limit,
                           .clauses = {"the time ran out before its channels were judged"}}));
        break;
      }
      Judgement own = judge_channel(run);
      own.locate(run.channels);
      all.require(std::move(own));
    }
    if (all.outcome == Outcome::undetermined && activations_.offset &&
        !activations_.offset_is_certain) {
      std::ranges::move(node_.quests_for_ends(node_.node.inputs.front()),
                        std::back_inserter(all.quests));
    }
    return all;
  }

 private:
  Judgement judge_channel(const bounds::ChannelProof& run) const {
    const std::uint32_t channel = run.channels.first;
    const RequantChannel requant{kernel_.requant->channel(channel), node_.proved(run, Key::rq_t),
                                 Measure::of(node_.id, Key::rq_t), channel};
    const Interval partial = partial_sums(run);
    Judgement all = requant_.judge(requant, [&](const Number& lowered) {
      return if_offset_known([&] { return judge_with_bias(run, partial, lowered); });
    });
    if (mode_.partial)
      all.require(if_offset_known([&] { return judge_few_terms(channel, partial); }));
    return all;
  }

  // Without an offset the mode is already open. With one that a tighter proof might shrink, what
  // depends on it can hold but cannot be refuted.
  Judgement if_offset_known(const std::function<Judgement()>& judge_it) const {
    if (!activations_.offset) return {};
    Judgement judgement = judge_it();
    if (!activations_.offset_is_certain)
      judgement.doubt("but no input was found that needs so large an offset");
    return judgement;
  }

  // Of the rewritten terms, without the bias.
  Interval partial_sums(const bounds::ChannelProof& run) const {
    const Interval& plain = run.sum.value().partial;
    if (offset_ == 0) return plain;
    const bounds::WeightSums& weights = weights_[run.channels.first].sums;
    const Interval through_plain =
        math_.sum(plain, math_.scaled(offset_, {weights.negative, weights.positive}));
    const Interval direct =
        bound_sum(kernel_, run.channels.first, {inputs_, offset_}, bounds::Reach::inside, math_)
            .partial;
    return intersection(direct, through_plain).value();
  }

  std::optional<Measure> terms(std::size_t count) const {
    if (offset_.bits() > Bits{64}) return std::nullopt;
    return Measure::of_terms(node_.id, count, static_cast<std::int64_t>(offset_.small()));
  }

  std::string with_offset(std::string_view name) const {
    return offset_ == 0
               ? std::string(name)
               : fmt::format("with the activations offset by {}, {}", offset_.decimal(), name);
  }

  Judgement judge_with_bias(const bounds::ChannelProof& run, const Interval& partial,
                            const Number& lowered) const {
    const std::uint32_t channel = run.channels.first;
    const std::int64_t bias = kernel_.requant->channel(channel).pre_bias;
    const Number added =
        math_.multiply(offset_, weights_[channel].sums.positive + weights_[channel].sums.negative);
    const Number moved = -math_.add(added, lowered);
    const bool has_bias = !mode_.requant.empty();
    Judgement all = has_bias ? requant_.judge_bias(bias, moved) : Judgement{};
    if (!mode_.accumulator) return all;

    const Number in_sum = has_bias && !mode_.bias_after ? math_.add(bias, moved) : 0;
    const Quantity sum = mode_.wraps ? finished_sum(run, math_.add(added, in_sum), bias)
                                     : partial_sum(channel, partial, in_sum, bias);
    const Limit limit =
        mode_.accumulator->placed_over(mode_.wraps ? node_.proved(Key::rq_t) : sums_);
    Load load{limit};
    if (node_.proof.proved) load.proved.add(sum.proved);
    if (const auto attained = node_.attained(sum)) load.attained.add(*attained);
    all.require({.load = std::move(load)});
    const std::string key(offset_ != 0 && !mode_.wraps ? "offset.acc" : name_of(kernel_.keys.acc));
    const std::string name = with_offset(mode_.wraps ? "the finished sum" : "a partial sum") +
                             (in_sum == 0 && bias != 0 ? " without the bias" : "");
    all.require(node_.within({rules::accumulator, key, name, limit}, sum));
    return math_.saturated() ? saturated() : all;
  }

  Quantity finished_sum(const bounds::ChannelProof& run, const Number& added,
                        std::int64_t model_bias) const {
    const auto from_t = [this, moved = math_.subtract(added, model_bias)](const Interval& t) {
      return math_.offset(t, moved);
    };
    return {math_.offset(run.sum.value().finished, added), Measure::of(node_.id, Key::rq_t),
            run.channels.first, from_t};
  }

  // The evaluator's accumulator has the model's bias in the end of its own sign.
  Quantity partial_sum(std::uint32_t channel, const Interval& partial, const Number& bias,
                       std::int64_t model_bias) const {
    const Interval put_in = with_zero(Interval::point(bias));
    const Interval taken_out = with_zero(Interval::point(offset_ == 0 ? model_bias : 0));
    const auto from_measure = [this, put_in, taken_out](const Interval& seen) {
      return math_.sum(
          {math_.subtract(seen.lo, taken_out.lo), math_.subtract(seen.hi, taken_out.hi)}, put_in);
    };
    return {math_.sum(partial, put_in),
            offset_ == 0 ? Measure::of(node_.id, kernel_.keys.acc) : terms(Measure::all_terms),
            channel, from_measure};
  }

  Judgement judge_few_terms(std::uint32_t channel, const Interval& partial) const {
    const std::size_t count = mode_.partial.value().terms;
    const Limit limit = mode_.partial->range.placed_over(few_terms_);
    if (node_.proof.proved && limit.range().holds(partial) && !math_.saturated()) return {};
    const Interval proved =
        intersection(bound_few_terms(kernel_, channel, {inputs_, offset_}, count, math_), partial)
            .value();
    const Condition condition{
        rules::partial, "partial",
        with_offset(fmt::format("a sum of {} product{}", count, count == 1 ? "" : "s")), limit,
        fmt::format("a first sum of {} bits, or smaller weights", proved.bits().value)};
    return math_.saturated() ? saturated()
                             : node_.within(condition, {proved, terms(count), channel});
  }

  const NodeCase& node_;
  const bounds::Kernel& kernel_;
  std::span<const bounds::WeightSummary> weights_;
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

std::string accumulator_remedy(const Limit& limit, const Interval& sum, const Interval& term) {
  const Number room = min(limit.range().hi, -limit.range().lo);
  const Number terms = Math::divide(room, max(1, term.magnitude()));
  const std::string wider = fmt::format("an accumulator of {} bits", sum.bits().value);
  return terms < 1 ? wider
                   : fmt::format("{}, or a flush every {} term{} into a wider one", wider,
                                 terms.decimal(), terms == 1 ? "" : "s");
}

Judgement judge_convolution(const NodeCase& node, const bounds::Kernel& kernel) {
  Judgement all = judge_kernel_limits(node, kernel);
  if (node.target.modes.empty()) {
    all.require(unstated("modes"));
    return all;
  }
  const std::vector<bounds::WeightSummary> weights = summarise_channels(kernel);
  Alternatives modes;
  for (std::size_t index = 0; index < node.target.modes.size(); ++index) {
    Judgement judgement = ModeJudge(node, kernel, weights, node.target.modes[index]).judge();
    for (Objection& objection : judgement.objections) {
      objection.modes = {index};
      if (objection.rule.name != rules::accumulator.name) continue;
      // An offset changes the terms, and then no count of them is proved.
      const Load& load = judgement.load.value();
      const bool same_terms = !judgement.rewrites.contains(Rewrite::offset_activations);
      objection.remedy =
          accumulator_remedy(load.limit, load.proved.interval(),
                             same_terms ? node.proved(kernel.keys.term) : load.proved.interval());
    }
    // A mode that is out on its operands is still drawn against its accumulator.
    if (const auto& limit = node.target.modes[index].accumulator;
        limit && !judgement.load && node.proof.proved) {
      judgement.load.emplace(Load{*limit}).proved.add(node.proved(kernel.keys.acc));
    }
    if (modes.add(std::move(judgement))) break;
  }
  all.require(std::move(modes).best());
  return all;
}

}  // namespace wai::audit
