// The conditions on a convolution's shape, weights and activations.
#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

Judgement at_most(TargetMember member, const std::optional<std::int64_t>& most,
                  const Number& value) {
  if (!most) return Judgement::nothing_required();
  return value <= *most ? Judgement::met()
                        : Judgement::refuted(reason::PastMaximum{member, value, *most}, value);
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

// A range of n bits has a value beyond the narrower signed range, on one side or the other.
Judgement judge_stated_weights(Bits bits, const Limit& limit) {
  if (limit.admits(Interval::of_width(bits))) return Judgement::met();
  if (bits <= Bits{limit.bits().value + (limit.is_window() ? 1 : 0)})
    return needs_model(Missing::weights);
  return Judgement::refuted(reason::StatedWeights{limit, bits});
}

Judgement judge_weight_range(const Convolution& sum, const Limit& limit) {
  if (!sum.kernel) return judge_stated_weights(sum.node.certified.weight_bits.value(), limit);
  Range all = sum.weights.front().range;
  for (const bounds::WeightSummary& channel : sum.weights) all = all.joined(channel.range);
  return limit.admits(Interval::of(all))
             ? Judgement::met()
             : Judgement::refuted(reason::Constant{quantity::Weights(), limit, Interval::of(all)});
}

}  // namespace

Convolution::Convolution(const NodeCase& of) : node(of), keys(of.certified.sum_keys().value()) {
  if (node.parameters != nullptr)
    kernel = bounds::Kernel::of(node.facts.model->graph, *node.parameters);
  if (kernel) weights = summarise_channels(*kernel);
}

Judgement judge_kernel_limits(const Convolution& sum) {
  const KernelLimits& limits = sum.node.target.limits;
  const bool is_transposed = sum.node.is<whg1::ConvTranspose>();
  const bounds::Kernel kernel = sum.kernel.value_or(bounds::Kernel());
  const auto judge = [&](TargetMember member, const auto& most, Int128 value) {
    return most && !sum.kernel ? needs_model(Missing::kernel) : at_most(member, most, value);
  };
  Judgement all = judge(TargetMember::kernel, limits.kernel,
                        std::max(kernel.rows.kernel, kernel.columns.kernel));
  all.require(judge(TargetMember::kernel_height, limits.kernel_height, kernel.rows.kernel));
  all.require(judge(TargetMember::kernel_area, limits.kernel_area, kernel.taps()));

  const std::uint32_t stride = std::max(kernel.rows.stride, kernel.columns.stride);
  if (is_transposed) {
    all.require(judge(TargetMember::transposed_stride, limits.transposed_stride, stride));
    return all;
  }
  // The plan of an unsized graph has no side of 1.
  const whg1::Size most =
      sum.kernel ? sum.node.facts.model->plan[sum.node.parameters->outputs.front()] : whg1::Size();
  const std::uint32_t needed = std::max(most.height == 1 ? 1 : kernel.rows.stride,
                                        most.width == 1 ? 1 : kernel.columns.stride);
  all.require(judge(TargetMember::stride, limits.stride, needed));
  if (limits.stride && stride > *limits.stride) all.rewrites.insert(Rewrite::unit_stride);
  return all;
}

Judgement judge_weights(const Convolution& sum, const Mode& mode) {
  Judgement all = mode.weight_abs_sum && !sum.kernel ? needs_model(Missing::weight_sums)
                                                     : Judgement::nothing_required();
  for (std::uint32_t channel = 0; channel < sum.weights.size(); ++channel) {
    const bounds::WeightSums& sums = sum.weights[channel].sums;
    Judgement own =
        at_most(TargetMember::weight_abs_sum, mode.weight_abs_sum, sums.positive - sums.negative);
    own.locate({channel, 1});
    all.require(std::move(own));
  }
  all.require(mode.weight ? judge_weight_range(sum, *mode.weight) : unstated(TargetMember::weight));
  return all;
}

Activations judge_activations(const Convolution& sum, const Mode& mode) {
  const NodeCase& node = sum.node;
  if (!mode.activation) return {unstated(TargetMember::activation)};
  if (!node.proof.proved) return {saturated()};
  const Limit& limit = *mode.activation;
  const bounds::ChannelIntervals& channels = node.facts.input_of(node.id);
  const bool is_transposed = node.is<whg1::ConvTranspose>();
  const bool pads = sum.kernel ? sum.kernel->pads() : !is_transposed;
  const auto with_padding = [&](const Interval& x) { return pads ? with_zero(x) : x; };
  const Interval proved = with_padding(channels.hull());
  // No offset is tried for a conv_transpose, and one changes the sums in a way that only the
  // weights tell.
  if (is_transposed || !sum.kernel) {
    return {node.all_within(quantity::Activation(), limit, node.input_measure(),
                            pads ? bounds::ChannelIntervals(1, proved) : channels),
            0, true};
  }

  const std::optional<Number> offset = limit.offset_for(proved);
  if (offset == Number(0)) return {Judgement::met(), 0, true};
  const std::optional<bounds::Extremes> seen = node.facts.attained.overall(node.input_measure());
  const std::optional<Number> offset_seen =
      seen ? limit.offset_for(with_padding(seen->interval())) : std::nullopt;
  if (offset)
    return {Judgement::met_by(Rewrite::offset_activations), offset, offset_seen == offset};

  const quantity::OffsetActivations what{pads};
  if (seen && !offset_seen) {
    const std::string key = cause_of(Quantity(what)).key;
    return {Judgement::refuted(reason::Reached{what, limit, proved, seen->interval()}, 0,
                               {{key, seen->least}, {key, seen->greatest}})};
  }
  Judgement open = Judgement::open(
      reason::Unproved{what, limit, proved, seen ? std::optional(seen->interval()) : std::nullopt});
  open.tasks = node.tasks_for_input_ends();
  return {open};
}

}  // namespace wai::audit
