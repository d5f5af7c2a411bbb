// Whether an accumulator that saturates changes a result.
#include "certifier/conditions/channel_sum.hpp"
#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

using bounds::Direction;
using bounds::WrongIn;

// It holds copies, since a search keeps it.
struct Accumulator {
  reason::Reached overflow;  // with nothing attained yet
  ChannelSum sum;
  TwoRoundings model;

  Number clip(const Number& value) const {
    return clamped(Interval::point(value), overflow.limit.range()).lo;
  }
  Number result(const Number& held, const Math& math) const {
    return model.model_result(sum.as_t(Interval::point(held), math).lo, math);
  }

  // For an element whose terms of one sign add up to `terms`, if those come first. Nothing unless
  // that changes the result.
  std::optional<reason::Clipped> clipping(const Number& terms, const Number& rest) const {
    const bool is_up = terms > 0 || (terms == 0 && sum.bias > 0);
    if (is_up ? rest > 0 : rest < 0) return std::nullopt;
    const Math math;
    const Interval ends = with_bias(Interval::between(terms, rest), sum.bias, math);
    const auto [first, later] = is_up ? std::pair(ends.hi, ends.lo) : std::pair(ends.lo, ends.hi);
    const Number right = result(math.add(first, later), math);
    // The total may be clipped in its turn, and the result must change either way.
    const Number total = math.add(clip(first), later);
    const Number wrong = result(clip(total), math);
    if (wrong == right || result(total, math) == right || math.saturated()) return std::nullopt;
    return reason::Clipped{{overflow.what, overflow.limit, overflow.proved, Interval::point(first)},
                           later,
                           right,
                           wrong};
  }

  WrongIn operator()(Int128 terms, std::span<const Int128> in_order) const {
    const Math math;
    Number exact = sum.bias;
    Number held = clip(sum.bias);
    for (const Int128 term : in_order) {
      exact = math.add(exact, term);
      held = clip(math.add(held, term));
    }
    if (!clipping(terms, math.subtract(math.subtract(exact, sum.bias), terms)))
      return WrongIn::no_order;
    return result(held, math) == result(exact, math) ? WrongIn::some_order
                                                     : WrongIn::order_of_weights;
  }
};

// All that is added has one sign, and the result is the same from that end of the range on.
bool hides_clipping(const Accumulator& accumulator) {
  const Interval& range = accumulator.overflow.limit.range();
  const Interval& sums = accumulator.overflow.proved;
  if (!range.holds(0) || (sums.lo < 0 && sums.hi > 0)) return false;
  const Math math;
  const Interval finished = math.offset(accumulator.sum.finished, accumulator.sum.bias);
  const Interval lost = sums.hi > 0 ? Interval{range.hi, max(range.hi, finished.hi)}
                                    : Interval{min(range.lo, finished.lo), range.lo};
  return accumulator.model.is_constant(accumulator.sum.as_t(lost, math)) && !math.saturated();
}

bounds::SearchTask task_for(NodeId node, const Measure& measure, const Accumulator& accumulator) {
  const Interval& range = accumulator.overflow.limit.range();
  const ChannelSum& sum = accumulator.sum;
  bounds::SearchTask task{node, 1};
  if (!range.holds(accumulator.overflow.proved.hi))
    task.goals.push_back({measure, sum.channel, Direction::up, sum.partial.hi, accumulator});
  if (!range.holds(accumulator.overflow.proved.lo))
    task.goals.push_back({measure, sum.channel, Direction::down, sum.partial.lo, accumulator});
  return task;
}

}  // namespace

Judgement judge_saturating(const NodeCase& node, const quantity::Sum& what, const Limit& limit,
                           const ChannelSum& sum, const ChannelValue& value) {
  const Accumulator accumulator{
      {what, limit, value.proved, {}},
      sum,
      as_in_model(node, whg1::requant_of(node.parameters->op)->channel(sum.channel))};
  if (hides_clipping(accumulator)) return Judgement::met();

  Judgement judgement = node.within(what, limit, value);
  judgement.make_undetermined(Doubt::clipping_may_not_show);
  judgement.tasks.clear();
  // Where a window clips depends on where it lies, which no file says.
  if (!value.measure || limit.is_window()) return judgement;

  // Any order refutes it, but most hardware adds in that of the weights, so such a witness is
  // sought.
  std::vector<bounds::Observation> all = node.facts.attained.all_seen(*value.measure, sum.channel);
  std::ranges::stable_sort(all, std::greater<>(),
                           [](const bounds::Observation& seen) { return seen.site->clipping; });
  for (const bounds::Observation& seen : all) {
    const std::optional<reason::Clipped> clipped =
        accumulator.clipping(seen.value, seen.site->rest);
    if (!clipped) continue;
    judgement = Judgement::refuted(*clipped, clipped->sum.attained.magnitude(),
                                   {{cause_of(Quantity(what)).key, seen}});
    if (seen.site->clipping == WrongIn::order_of_weights) return judgement;
    break;
  }
  judgement.tasks = {task_for(node.id, *value.measure, accumulator)};
  return judgement;
}

}  // namespace wai::audit
