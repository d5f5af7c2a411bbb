#include "bounds/tight/linear.hpp"

#include <limits>

namespace wai::bounds {
namespace {

// Leaves six bits for coefficients that cancel before they meet an interval.
constexpr std::uint32_t scaled_objective_bits = 56;

// The greatest bound over all phases, or `known` if that is no worse.
Number highest(const LinearSetting& setting, Objective objective, const Number& known,
               const Effort& effort) {
  Int128 greatest = std::numeric_limits<Int128>::min();
  Element& element = objective.element;
  for (element.y = 0; element.y < setting.cone.row_period; ++element.y) {
    for (element.x = 0; element.x < setting.cone.column_period; ++element.x) {
      // A bound that misses one phase is no bound.
      if (effort.expired()) return known;
      const std::optional<Int128> bound = bound_from_above(setting, objective, greatest);
      if (!bound || known <= *bound) return known;
      greatest = std::max(greatest, *bound);
    }
  }
  return greatest;
}

void narrow(const LinearSetting& setting, Objective objective, Interval& sum,
            const Effort& effort) {
  const Number hi = highest(setting, objective, sum.hi, effort);
  objective.sign = -1;
  const Number lo = -highest(setting, objective, -sum.lo, effort);
  // The ends can cross only if every decode is refused before it gets here.
  if (lo <= hi) sum = {lo, hi};
}

void tighten_channel(const LinearSetting& setting, const whg1::Node& node, Reach reach,
                     ChannelProof& proof, const Effort& effort) {
  const std::uint32_t channel = proof.channels.first;
  SumBounds sum = proof.sum.value();
  const std::uint32_t bits = std::min(sum.partial.bits().value, scaled_objective_bits);
  Objective objective{.node = &node,
                      .element = {channel},
                      .reach = reach,
                      .fraction_bits = scaled_objective_bits - bits};
  narrow(setting, objective, sum.finished, effort);
  if (reach == Reach::inside) {
    objective.terms = Objective::Terms::positive;
    narrow(setting, objective, sum.partial, effort);
    sum.partial = with_zero(sum.partial);
    sum.finished = intersection(sum.finished, sum.partial).value_or(sum.finished);
    sum.term = intersection(sum.term, sum.partial).value_or(sum.term);
  }
  bool saturated = false;  // narrower intervals cannot saturate where the wider ones did not
  proof = bound_from_sum(Kernel::of(setting.graph, node).value(), channel, sum, saturated);
}

}  // namespace

bool LinearProver::tighten(const whg1::Node& node, NodeProof& inside, NodeProof* anywhere,
                           double most_work) {
  const Kernel kernel = Kernel::of(graph_, node).value();
  const double objectives = kernel.out_channels * (anywhere == nullptr ? 4.0 : 6.0);
  const Cone cone = cone_of(graph_, steps_, node, kernel, most_work / objectives);
  if (cone.tensors.empty()) return !cone.capped;

  tap_orders_.try_emplace(&node, kernel);
  for (const TensorId tensor : cone.tensors) {
    if (const TensorStep& step = steps_[tensor]; step.kernel)
      tap_orders_.try_emplace(step.node, *step.kernel);
  }
  const LinearSetting setting{graph_, steps_, cone, tap_orders_};
  effort_.for_each(kernel.out_channels, [&](std::size_t channel) {
    tighten_channel(setting, node, Reach::inside, inside.runs[channel], effort_);
    if (anywhere != nullptr)
      tighten_channel(setting, node, Reach::anywhere, anywhere->runs[channel], effort_);
  });
  return !cone.capped;
}

}  // namespace wai::bounds
