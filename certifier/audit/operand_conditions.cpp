#include "certifier/audit/operand_conditions.hpp"

#include <fmt/core.h>

namespace wai::audit {
namespace {

Judgement at_most(const std::optional<std::int64_t>& most, report::Rule rule, std::string_view key,
                  std::string_view name, const Number& value) {
  if (!most || value <= *most) return {};
  return Judgement::of(
      {.outcome = Outcome::fails,
       .rule = rule,
       .key = std::string(key),
       .clauses = {fmt::format("{} is {}, and the target's {} is {}", name, value.decimal(), key,
                               *most)},
       .expected = std::to_string(*most),
       .actual = value.decimal(),
       .remedy = fmt::format("a target whose {} is {} or more", key, value.decimal()),
       .severity = value});
}

Judgement refuted_activations(const Limit& limit, const bounds::Extremes& seen, bool pads) {
  const Interval span = pads ? with_zero(seen.interval()) : seen.interval();
  const Math math;
  return Judgement::of(
      {.outcome = Outcome::fails,
       .rule = rules::activation,
       .key = "activation",
       .clauses = {fmt::format(
           "the activations reach {} and {}{}: {} values, which {} cannot hold with any offset",
           Number(seen.least.value).decimal(), Number(seen.greatest.value).decimal(),
           span != seen.interval() ? ", and the padding is 0" : "",
           math.add(math.subtract(span.hi, span.lo), 1).decimal(), limit.text())},
       .expected = limit.text(),
       .actual = to_text(span),
       .remedy = "wider activations, or a saturate policy on the node's input",
       .shown = {{"activation", seen.least}, {"activation", seen.greatest}}});
}

}  // namespace

Judgement judge_kernel_limits(const NodeCase& node, const bounds::Kernel& kernel) {
  const KernelLimits& limits = node.target.limits;
  const auto judge = [](const auto& most, std::string_view key, std::string_view name,
                        Int128 value) {
    return at_most(most, rules::kernel_limit, key, name, value);
  };
  Judgement all = judge(limits.kernel, "kernel", "the kernel's longer side",
                        std::max(kernel.rows.kernel, kernel.columns.kernel));
  all.require(
      judge(limits.kernel_height, "kernel_height", "the kernel's height", kernel.rows.kernel));
  all.require(judge(limits.kernel_area, "kernel_area", "the kernel's area", kernel.taps()));
  const std::uint32_t stride = std::max(kernel.rows.stride, kernel.columns.stride);
  if (kernel.transposed) {
    all.require(judge(limits.transposed_stride, "transposed_stride", "the stride", stride));
    return all;
  }
  // The plan of an unsized graph has no side of 1.
  const whg1::Size most = node.knowledge.loaded.plan[node.node.outputs.front()];
  const std::uint32_t needed = std::max(most.height == 1 ? 1 : kernel.rows.stride,
                                        most.width == 1 ? 1 : kernel.columns.stride);
  all.require(judge(limits.stride, "stride", "the stride", needed));
  if (limits.stride && stride > *limits.stride) all.rewrites.insert(Rewrite::unit_stride);
  return all;
}

std::vector<bounds::WeightSummary> summarise_channels(const bounds::Kernel& kernel) {
  std::vector<bounds::WeightSummary> channels;
  if (!kernel.transposed) {
    for (std::uint32_t c = 0; c < kernel.out_channels; ++c)
      channels.push_back(bounds::summarise(kernel.weights.row(c, kernel.depth * kernel.taps())));
    return channels;
  }
  const whg1::ConvTranspose op{kernel.out_channels, kernel.rows, kernel.columns, *kernel.requant,
                               kernel.weights};
  bounds::summarise(op, [&](const bounds::TransposedSummary& summary) {
    bounds::WeightSums all;
    for (const bounds::WeightSums& sums : summary.classes)
      all = {all.positive + sums.positive, all.negative + sums.negative};
    channels.push_back({all, summary.range});
  });
  return channels;
}

Judgement judge_weights(std::span<const bounds::WeightSummary> channels, const Mode& mode) {
  Judgement all = mode.weight ? Judgement{} : unstated("weight");
  Range weights = channels.front().range;
  for (std::uint32_t channel = 0; channel < channels.size(); ++channel) {
    const auto& [sums, range] = channels[channel];
    weights = weights.joined(range);
    Judgement own = at_most(mode.weight_abs_sum, rules::weight_abs_sum, "weight_abs_sum",
                            "the sum of the weights' magnitudes", sums.positive - sums.negative);
    own.locate({channel, 1});
    all.require(std::move(own));
  }
  const Interval range = Interval::of(weights);
  if (!mode.weight || mode.weight->admits(range)) return all;
  all.require(
      Judgement::of({.outcome = Outcome::fails,
                     .rule = rules::weight,
                     .key = "weight",
                     .clauses = {fmt::format("the weights go from {} to {}, which {} does not hold",
                                             weights.lo, weights.hi, mode.weight->text())},
                     .expected = mode.weight->text(),
                     .actual = to_text(range),
                     .remedy = fmt::format("weights of {} bits", range.bits().value)}));
  return all;
}

Activations judge_activations(const NodeCase& node, const bounds::Kernel& kernel,
                              const Mode& mode) {
  if (!mode.activation) return {unstated("activation")};
  if (!node.proof.proved) return {saturated()};
  const Limit& limit = *mode.activation;
  const TensorId input = node.node.inputs.front();
  const bounds::ChannelIntervals& channels = node.knowledge.proof.tensors[input];
  const Condition condition{rules::activation, "activation", "an activation", limit,
                            "wider activations, or a saturate policy on the node's input"};
  if (kernel.transposed)
    return {node.all_within(condition, Measure::after_policy(input), channels), 0, true};

  const auto with_padding = [&](const Interval& x) { return kernel.pads() ? with_zero(x) : x; };
  const Interval proved = with_padding(channels.hull());
  const std::optional<Number> offset = limit.offset_for(proved);
  if (offset == Number(0)) return {{}, 0, true};
  const std::optional<bounds::Extremes> seen =
      node.knowledge.evidence.overall(Measure::after_policy(input));
  const std::optional<Number> offset_seen =
      seen ? limit.offset_for(with_padding(seen->interval())) : std::nullopt;
  if (offset)
    return {{.rewrites = {Rewrite::offset_activations}},
            offset,
            offset_seen == offset || !node.knowledge.runnable};
  if (seen && !offset_seen) return {refuted_activations(limit, *seen, kernel.pads())};

  Judgement open = Judgement::of(
      {.rule = rules::activation,
       .key = "activation",
       .clauses = {fmt::format("the activations are proved only within {}, which {} does not hold "
                               "with any offset, and {}",
                               with_bits(proved), limit.text(),
                               seen ? "the inputs tried stay within " + to_text(seen->interval())
                                    : "no input was found that shows it")},
       .expected = limit.text(),
       .actual = to_text(proved),
       .remedy = condition.remedy});
  open.quests = node.quests_for_ends(input);
  return {open};
}

}  // namespace wai::audit
