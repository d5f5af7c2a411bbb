#include "certifier/audit/requant_conditions.hpp"

#include <fmt/core.h>

#include "bounds/weights.hpp"
#include "certifier/audit/same_rounding.hpp"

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

Judgement no_pair(const whg1::Requant::Channel& rq, const RequantUnit& unit) {
  const Range shifts = unit.shift.value_or(Range{0, 127});
  const std::string allowed = fmt::format(
      "{} with a shift from {} to {}", unit.multiplier ? unit.multiplier->text() : "any multiplier",
      shifts.lo, shifts.hi);
  return Judgement::of(
      {.outcome = Outcome::fails,
       .rule = rules::multiplier,
       .key = "rq.m",
       .clauses = {fmt::format("multiplier {} with shift {} equals no pair of {}", rq.multiplier,
                               rq.shift, allowed)},
       .expected = allowed,
       .actual = fmt::format("{} with shift {}", rq.multiplier, rq.shift),
       .remedy = "a wider multiplier or range of shifts, or a model quantised for this one"});
}

// The integers t with -2^exponent <= t < 2^exponent.
Limit below_power_of_two(std::int64_t exponent) {
  if (exponent < 0) return Limit(Interval{0, 0});
  return Limit(Interval::of_width(
      Bits{static_cast<std::uint32_t>(std::min<std::int64_t>(exponent + 1, Limit::most_bits))}));
}

// A quantity that follows rq.t through a function that rises or falls with it.
Quantity following_t(const RequantChannel& channel, const std::function<Number(const Number&)>& f) {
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
  const auto unusable = std::ranges::find(objections, rules::multiplier.name,
                                          [](const Objection& one) { return one.rule.name; });
  if (unusable == objections.end() || objections.size() == 1) return;
  const std::vector<std::string> clauses = std::move(unusable->clauses);
  objections.erase(unusable);
  for (const std::string& clause : clauses)
    objections.front().clauses.push_back("for another entry, " + clause);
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
  for (RequantUnit& unit : units_) {
    place(unit.multiplier, [&] { return multipliers_of(node.node.op); });
    place(unit.input, [&] { return node.proved(Key::rq_t); });
    place(unit.output, [&] { return node.proved(Key::rq_q); });
  }
  place(tensor_, [&] { return node.proof.result(); });
  const whg1::Requant* requant = whg1::requant_of(node.node.op);
  if (requant != nullptr && requant->bias_kind != whg1::BiasKind::none) {
    place(requant->bias_kind == whg1::BiasKind::pre ? bias_ : post_bias_,
          [&] { return Interval::of(bounds::summarise(requant->biases).range); });
  }
}

Judgement RequantJudge::judge_bias(std::int64_t bias, const Number& moved) const {
  const Math math;
  const Number rewritten = math.add(bias, moved);
  if (math.saturated()) return saturated();
  if (!bias_) return rewritten == 0 ? Judgement{} : unstated("bias");
  return constant_within(
      {rules::bias, "rq.b",
       moved == 0 ? "the pre bias" : fmt::format("the pre bias, rewritten from {},", bias), *bias_,
       "a wider bias"},
      rewritten);
}

Judgement RequantJudge::judge(const RequantChannel& channel,
                              const BiasConditions& bias_conditions) const {
  const whg1::Requant::Channel& rq = channel.rq;
  const whg1::TensorDecl& output = node_.graph.tensors[node_.node.outputs.front()];
  const auto own = static_cast<Rounding>(rq.rounding);
  TwoRoundings two{.multiplier = rq.multiplier,
                   .shift = rq.shift,
                   .model = own,
                   .target = own,
                   .post_bias = rq.post_bias};
  if (output.policy == whg1::Policy::saturate) two.saturate = Interval::of(output.range);

  Judgement post_bias =
      post_bias_ && rq.post_bias != 0
          ? constant_within({rules::bias, "rq.b", "the post bias", *post_bias_, "wider tensors"},
                            rq.post_bias)
          : Judgement{};

  if (units_.empty()) {
    post_bias.doubt("but software that requantises may add it too");
    Judgement judgement = bias_conditions(0);
    judgement.require(std::move(post_bias));
    judgement.require(judge_result(channel, two));
    if (!mode_.software_requant) judgement.require(unstated("requant"));
    return judgement;
  }
  const auto judge_lowered = [&](const Number& lowered) {
    two.lowered = lowered;
    Judgement judgement = bias_conditions(lowered);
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
  const auto seen = node_.knowledge.evidence.of(channel.measure, channel.channel);
  if (!node_.knowledge.runnable || (seen && !is_constant(original, seen->interval())))
    return judgement;
  judgement.doubt(
      "but no two inputs were found that give different results, and a constant needs no "
      "requantisation");
  judgement.quests.push_back(
      {node_.id,
       1,
       {{channel.measure, channel.channel, bounds::Direction::up, channel.t.hi},
        {channel.measure, channel.channel, bounds::Direction::down, channel.t.lo}}});
  return judgement;
}

Judgement RequantJudge::judge_unit(const RequantChannel& channel, const TwoRoundings& original,
                                   const RequantUnit& unit) const {
  const std::vector<Pair> pairs = pairs_that_fit(channel.rq, unit);
  if (pairs.empty()) return no_pair(channel.rq, unit);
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
  if (unit.roundings.empty()) judgement.require(unstated("rounding"));
  if (!unit.multiplier) judgement.require(unstated("multiplier"));
  if (!unit.shift) judgement.require(unstated("shift"));
  return judgement;
}

Judgement RequantJudge::judge_ranges(const RequantChannel& channel, const TwoRoundings& two,
                                     const RequantUnit& unit) const {
  const Math math;
  const Quantity t =
      following_t(channel, [&](const Number& value) { return math.subtract(value, two.lowered); });
  const std::string t_name =
      two.lowered == 0 ? "rq.t"
                       : fmt::format("rq.t, with the bias lowered by {},", two.lowered.decimal());
  const auto wider = [](std::string_view what, const Interval& proved) {
    return fmt::format("a requantiser with {} of {} bits", what, proved.bits().value);
  };
  Judgement all = judge_result(channel, two);
  if (unit.multiplier && unit.multiplier->is_window())
    all.require(constant_within({rules::multiplier, "rq.m", "the multiplier", *unit.multiplier},
                                two.multiplier));
  if (unit.input)
    all.require(node_.within(
        {rules::requant_input, "rq.t", t_name, *unit.input, wider("an input", t.proved)}, t));
  if (unit.input_pow2) {
    const Limit limit = below_power_of_two(two.shift + *unit.input_pow2);
    all.require(node_.within(
        {rules::requant_input, "rq.t", fmt::format("at shift {}, {}", two.shift, t_name), limit,
         "a requantiser whose input does not depend on the shift"},
        t));
  }
  if (unit.output) {
    const Quantity q =
        following_t(channel, [&](const Number& value) { return two.target_quotient(value, math); });
    all.require(node_.within(
        {rules::requant_output, "rq.q", "rq.q", *unit.output, wider("an output", q.proved)}, q));
  }
  return math.saturated() ? saturated() : all;
}

Judgement RequantJudge::judge_result(const RequantChannel& channel, const TwoRoundings& two) const {
  if (!tensor_) return {};
  const Math math;
  const Quantity result = following_t(channel, [&](const Number& t) {
    return math.add(two.target_quotient(t, math), two.post_bias);
  });
  Judgement judgement = node_.within({rules::tensor, "result", "the result", *tensor_}, result);
  return math.saturated() ? saturated() : judgement;
}

}  // namespace wai::audit
