// Whether a mode can add up the products of two tensors.
#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

// Either tensor may take the place of the weights.
Judgement judge_operands(const NodeCase& node, const Mode& mode) {
  if (!mode.activation) return unstated(TargetMember::activation);
  if (!mode.weight) return unstated(TargetMember::weight);
  if (!node.proof.proved) return saturated();
  const Interval x = node.input(0).hull();
  const Interval y = node.input(1).hull();
  const auto fit = [&](const Interval& activations, const Interval& weights) {
    return mode.activation->admits(activations) && mode.weight->admits(weights);
  };
  return fit(x, y) || fit(y, x)
             ? Judgement::met()
             : Judgement::open(reason::UnfitOperands{x, y, *mode.activation, *mode.weight});
}

Judgement not_for_products(TargetMember member) {
  return Judgement::open(reason::NotForProducts{member});
}

Judgement judge_sums(const NodeCase& node, const Mode& mode, whg1::SumKeys keys) {
  if (!mode.accumulator) return unstated(TargetMember::accumulator);
  const bool wraps = mode.overflow == Overflow::wrap;
  const Key key = wraps ? Key::rq_t : keys.acc;
  Judgement all =
      node.intermediate_within(quantity::Sum{keys.acc, 0, wraps, {}}, key, *mode.accumulator);
  if (mode.overflow == Overflow::saturate) all.make_undetermined(Doubt::clipping_may_not_show);
  if (!node.proof.proved) return all;
  const Interval sums = node.proved(key);
  all.sums.emplace(AccumulatorRange{*mode.accumulator}).proved.add(sums);
  for (Objection& objection : all.objections)
    objection.sum_needs = {*mode.accumulator, sums, sums, node.proved(keys.term)};
  return all;
}

Judgement judge_few_terms(const NodeCase& node, const Mode::Partial& partial, whg1::SumKeys keys) {
  const Interval few = common_part(Math().scaled(partial.terms, with_zero(node.proved(keys.term))),
                                   node.proved(keys.acc));
  return node.within(quantity::FewProducts{partial.terms, 0}, partial.range.placed_over(few),
                     {few});
}

}  // namespace

Judgement judge_matrix_product(const NodeCase& node, const Mode& mode) {
  const whg1::SumKeys keys = node.certified.sum_keys().value();
  Judgement all = judge_operands(node, mode);
  Judgement sums = judge_sums(node, mode, keys);
  if (!all.holds()) sums.make_undetermined(Doubt::operands_may_move);
  all.require(std::move(sums));
  if (mode.weight_abs_sum) all.require(not_for_products(TargetMember::weight_abs_sum));
  if (mode.stored) all.require(not_for_products(TargetMember::stored));
  for (const TargetMember member : {TargetMember::channels, TargetMember::terms}) {
    if (mode.limits.states(member) || node.target.limits.states(member))
      all.require(not_for_products(member));
  }
  if (mode.partial && node.proof.proved) all.require(judge_few_terms(node, *mode.partial, keys));
  return all;
}

}  // namespace wai::audit
