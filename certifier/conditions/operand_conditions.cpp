// The conditions on a convolution's shape, weights and activations.
#include "certifier/conditions/conditions.hpp"
#include "certifier/conditions/figures.hpp"
#include "whg1/refusal.hpp"

namespace wai::audit {
namespace {

Judgement at_most(TargetMember member, const std::optional<std::int64_t>& most,
                  const Number& value) {
  if (!most) return Judgement::nothing_required();
  return value <= *most ? Judgement::met()
                        : Judgement::refuted(reason::PastMaximum{member, value, *most}, value);
}

// What a member of "limits" bounds.
Int128 size_of(const whg1::SumShape& shape, TargetMember member) {
  if (member == TargetMember::kernel) return std::max(shape.rows.kernel, shape.columns.kernel);
  if (member == TargetMember::kernel_height) return shape.rows.kernel;
  if (member == TargetMember::kernel_area) return Int128{shape.rows.kernel} * shape.columns.kernel;
  if (member == TargetMember::channels) return shape.channels;
  if (member == TargetMember::terms) return shape.terms;
  if (member == TargetMember::stride || member == TargetMember::transposed_stride)
    return std::max(shape.rows.stride, shape.columns.stride);
  throw Bug("a limit has no condition");
}

// An unsized graph's plan has only zeros.
whg1::SumShape shape_of(const NodeCase& node, const bounds::Kernel& kernel) {
  if (node.origin != nullptr) return node.origin->shape.value();
  const whg1::Plan& plan = node.facts.model->plan;
  return {kernel.rows,
          kernel.columns,
          plan[node.parameters->inputs.front()],
          plan[node.parameters->outputs.front()],
          std::max(kernel.in_channels, kernel.out_channels),
          static_cast<std::int64_t>(kernel.taps() * kernel.depth)};
}

Judgement judge_stride(const Convolution& sum, std::int64_t most) {
  const whg1::SumShape& kernel = sum.shape;
  Judgement plain = at_most(TargetMember::stride, most, size_of(kernel, TargetMember::stride));
  if (plain.holds() || !sum.node.target.allows_rewrites) return plain;
  const whg1::Size out = kernel.output;
  Judgement rewritten = at_most(TargetMember::stride, most,
                                std::max(out.height == 1 ? 1 : kernel.rows.stride,
                                         out.width == 1 ? 1 : kernel.columns.stride));
  rewritten.rewrites.insert(Rewrite::unit_stride);
  return rewritten;
}

Judgement judge_listed_stride(const Convolution& sum, const std::vector<whg1::Size>& allowed) {
  const whg1::SumShape& kernel = sum.shape;
  const whg1::Size in = kernel.input;
  const auto agrees = [](const whg1::Axis& axis, std::uint32_t side, std::uint32_t stride) {
    return axis.stride == stride || (axis.kernel == 1 && side == 1);
  };
  const bool is_listed = std::ranges::any_of(allowed, [&](const whg1::Size& stride) {
    return agrees(kernel.rows, in.height, stride.height) &&
           agrees(kernel.columns, in.width, stride.width);
  });
  return is_listed ? Judgement::met()
                   : Judgement::refuted(reason::UnlistedStride{
                         {kernel.rows.stride, kernel.columns.stride}, allowed});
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
  if (!kernel) return;
  shape = shape_of(node, *kernel);
  weights = summarise_channels(*kernel);
}

Judgement judge_shape(const Convolution& sum, const ShapeLimits& limits) {
  const bool is_transposed = sum.node.is<whg1::ConvTranspose>();
  Judgement all = Judgement::nothing_required();
  for (const auto& [member, most] : limits.most) {
    if (member == (is_transposed ? TargetMember::stride : TargetMember::transposed_stride))
      continue;
    if (!sum.kernel) return needs_model(Missing::kernel);
    all.require(member == TargetMember::stride ? judge_stride(sum, most)
                                               : at_most(member, most, size_of(sum.shape, member)));
  }
  if (is_transposed && !limits.transposed_strides.empty())
    all.require(sum.kernel ? judge_listed_stride(sum, limits.transposed_strides)
                           : needs_model(Missing::kernel));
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
  const bounds::ChannelIntervals& channels = node.input();
  const bool is_transposed = node.is<whg1::ConvTranspose>();
  const bool pads = sum.kernel ? sum.kernel->pads() : !is_transposed;
  const auto with_padding = [&](const Interval& x) { return pads ? with_zero(x) : x; };
  const Interval proved = with_padding(channels.hull());
  // No offset is tried for a conv_transpose, and one changes the sums in a way that only the
  // weights tell.
  if (is_transposed || !sum.kernel || !node.target.allows_rewrites) {
    Judgement all = node.all_within(quantity::Activation(), limit, node.input_measure(), channels);
    if (pads)
      all.require(sum.kernel || limit.range().holds(0)
                      ? constant_within(quantity::Padding(), limit, 0)
                      : needs_model(Missing::kernel));
    return {all, 0, true};
  }

  const std::optional<Number> offset = limit.offset_for(proved);
  if (offset == Number(0)) return {met_within(quantity::Activation(), limit, proved), 0, true};
  const std::optional<bounds::Extremes> seen = node.facts.attained.overall(node.input_measure());
  const std::optional<Number> offset_seen =
      seen ? limit.offset_for(with_padding(seen->interval())) : std::nullopt;
  if (offset) {
    Judgement moved = met_within(quantity::Activation(), limit, Math().offset(proved, *offset));
    moved.rewrites.insert(Rewrite::offset_activations);
    return {moved, offset, offset_seen == offset};
  }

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
