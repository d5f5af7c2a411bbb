#include "bounds/tight/linear.hpp"

#include <limits>

#include "whg1/refusal.hpp"

namespace wai::bounds {
namespace {

// Leaves six bits for coefficients that cancel before they meet an interval.
constexpr std::uint32_t scaled_objective_bits = 56;

// For each phase of `kept`, the greatest bound over the cone's phases that fall on it, or `known`
// if that is no worse.
std::vector<Number> highest(const LinearSetting& setting, Objective objective, const Period& kept,
                            const Number& known) {
  std::vector<Number> greatest(static_cast<std::size_t>(kept.phases()),
                               std::numeric_limits<Int128>::min());
  Element& element = objective.element;
  for (element.y = 0; element.y < setting.cone.period.rows; ++element.y) {
    for (element.x = 0; element.x < setting.cone.period.columns; ++element.x) {
      Number& own = greatest[kept.phase_of(element)];
      if (own == known) continue;
      const std::optional<Int128> bound = setting.effort.expired()
                                              ? std::nullopt
                                              : bound_from_above(setting, objective, own.small());
      own = bound && *bound < known ? max(own, *bound) : known;
    }
  }
  return greatest;
}

// Gives the sum at each phase of `kept`, and narrows it to their hull.
std::vector<Interval> narrow(const LinearSetting& setting, Objective objective, const Period& kept,
                             Interval& sum) {
  const std::vector<Number> highs = highest(setting, objective, kept, sum.hi);
  objective.sign = -1;
  const std::vector<Number> lows = highest(setting, objective, kept, -sum.lo);
  std::vector<Interval> by_phase;
  Hull all;
  bool has_element = false;
  for (std::size_t phase = 0; phase < highs.size(); ++phase) {
    // The ends can cross only at a phase where the tensor has no element.
    const bool is_real = -lows[phase] <= highs[phase];
    all.add(by_phase.emplace_back(is_real ? Interval{-lows[phase], highs[phase]} : sum));
    has_element = has_element || is_real;
  }
  if (!has_element) throw Bug("a linear proof left no value of the sum " + to_text(sum));
  sum = all.interval();
  return by_phase;
}

std::vector<Interval> tighten_channel(const LinearSetting& setting, const whg1::Node& node,
                                      Reach reach, const Period& kept, ChannelProof& proof) {
  const std::uint32_t channel = proof.channels.first;
  SumBounds sum = proof.sum.value();
  const std::uint32_t bits = std::min(sum.partial.bits().value, scaled_objective_bits);
  Objective objective{.node = &node,
                      .element = {channel},
                      .reach = reach,
                      .fraction_bits = scaled_objective_bits - bits};
  std::vector<Interval> by_phase = narrow(setting, objective, kept, sum.finished);
  if (reach == Reach::inside) {
    objective.terms = Objective::Terms::positive;
    narrow(setting, objective, {}, sum.partial);
    sum.partial = with_zero(sum.partial);
    sum.finished = common_part(sum.finished, sum.partial);
    sum.term = common_part(sum.term, sum.partial);
  }
  bool saturated = false;  // narrower intervals cannot saturate where the wider ones did not
  proof = bound_from_sum(Kernel::of(setting.graph, node).value(), channel, sum, saturated);
  return by_phase;
}

// The cone's period, or the greatest part of it whose facts can be kept.
Period period_to_keep(Period period, std::uint32_t channels) {
  while (period.phases() > 1 && period.phases() * channels > most_phased_facts) {
    std::int64_t& longer = period.rows > period.columns ? period.rows : period.columns;
    std::int64_t factor = 2;
    while (longer % factor != 0) ++factor;
    longer /= factor;
  }
  return period;
}

}  // namespace

LinearProver::Tightened LinearProver::tighten(const whg1::Node& node, NodeProof& inside,
                                              NodeProof* anywhere, double most_work,
                                              double most_if_capped) {
  const Kernel kernel = Kernel::of(graph_, node).value();
  const std::uint32_t channels = kernel.out_channels;
  const double objectives = channels * (anywhere == nullptr ? 4.0 : 6.0);
  Cone cone = cone_of(graph_, steps_, node, kernel, most_work / objectives);
  if (cone.capped && most_if_capped < most_work)
    cone = cone_of(graph_, steps_, node, kernel, most_if_capped / objectives);
  if (cone.repeats.empty() || (cone.tensors.empty() && cone.period.phases() == 1))
    return {cone.capped};

  tap_orders_.try_emplace(&node, kernel);
  for (const TensorId tensor : cone.tensors) {
    if (const TensorStep& step = steps_[tensor]; step.kernel)
      tap_orders_.try_emplace(step.node, *step.kernel);
  }
  const LinearSetting setting{graph_, steps_, cone, tap_orders_, effort_};
  ByPlace<Interval> sums{channels,
                         anywhere == nullptr ? Period{} : period_to_keep(cone.period, channels)};
  sums.inside.resize(static_cast<std::size_t>(1 + sums.period.phases()) * channels);
  sums.anywhere.resize(sums.inside.size());
  const auto tighten_one = [&](Reach reach, ChannelProof& proof) {
    const std::vector<Interval> by_phase =
        tighten_channel(setting, node, reach, sums.period, proof);
    sums.of(reach)[proof.channels.first] = proof.sum.value().finished;
    for (std::size_t phase = 0; phase < by_phase.size(); ++phase)
      sums.of(reach)[(1 + phase) * channels + proof.channels.first] = by_phase[phase];
  };
  effort_.for_each(channels, [&](std::size_t channel) {
    tighten_one(Reach::inside, inside.runs[channel]);
    if (anywhere != nullptr) tighten_one(Reach::anywhere, anywhere->runs[channel]);
  });
  return {cone.capped || effort_.expired(), cone.work * objectives, std::move(sums)};
}

}  // namespace wai::bounds
