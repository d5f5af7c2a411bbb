// Which modes a conv or conv_transpose may use, and whether one of them serves it.
#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

// A certificate does not tell the kinds of a conv apart.
std::vector<std::optional<NodeKind>> possible_kinds(const Convolution& sum) {
  if (sum.node.origin != nullptr && !sum.node.origin->sum) return {std::nullopt};
  if (sum.node.is<whg1::ConvTranspose>()) return {NodeKind::transposed};
  if (!sum.kernel)
    return {NodeKind::dense, NodeKind::matrix, NodeKind::depthwise, NodeKind::grouped};
  const bounds::Kernel& kernel = *sum.kernel;
  const auto is_imported_as = [&](whg1::ForeignSum::Kind kind) {
    return sum.node.origin != nullptr && sum.node.origin->sum->kind == kind;
  };
  if (is_imported_as(whg1::ForeignSum::Kind::matrix)) return {NodeKind::matrix};
  if (kernel.depth != kernel.in_channels || is_imported_as(whg1::ForeignSum::Kind::depthwise)) {
    const bool one_to_one = kernel.depth == 1 && kernel.out_channels == kernel.in_channels;
    return {one_to_one ? NodeKind::depthwise : NodeKind::grouped};
  }
  const bool has_one_position = sum.node.origin == nullptr && sum.shape.input == whg1::Size{1, 1};
  return {has_one_position && kernel.taps() == 1 && !kernel.pads() ? NodeKind::matrix
                                                                   : NodeKind::dense};
}

// The tensor that the sum's kernel writes, having applied the relu or clamp that follows.
std::pair<quantity::Written, TensorId> written_by(const NodeCase& node) {
  const TensorId own = node.certified.outputs.front().tensor;
  const Wiring* wiring = node.facts.wiring;
  if (wiring == nullptr) return {{}, own};
  return {{wiring->clamp_after(own)}, wiring->after_clamp(node.facts.certified, own)};
}

Number span_of(const std::optional<Limit>& limit) {
  return limit ? Math().subtract(limit->range().hi, limit->range().lo) : 0;
}

std::vector<const Mode*> least_by(std::vector<const Mode*> modes,
                                  const std::function<Number(const Mode*)>& size_of) {
  const Number least = size_of(std::ranges::min(modes, {}, size_of));
  std::erase_if(modes, [&](const Mode* mode) { return size_of(mode) != least; });
  return modes;
}

// A runtime that picks a kernel by the tensors' types takes the narrowest that holds them. A
// foreign file states those types, and that of the bias too.
std::vector<const Mode*> picked_by_type(const NodeCase& node, std::vector<const Mode*> modes) {
  const whg1::ForeignSum* foreign = node.origin != nullptr ? &node.origin->sum.value() : nullptr;
  const auto holds = [&](const Limit& limit, TensorId tensor) {
    return limit.admits(foreign != nullptr ? Interval::of(foreign->type)
                                           : node.facts.wiring->certified(tensor));
  };
  std::vector<const Mode*> holding;
  std::ranges::copy_if(modes, std::back_inserter(holding), [&](const Mode* mode) {
    return mode->activation && holds(*mode->activation, node.parameters->inputs.front()) &&
           (!mode->stored || holds(*mode->stored, written_by(node).second));
  });
  if (!holding.empty())
    modes = least_by(holding, [](const Mode* mode) { return span_of(mode->activation); });
  if (foreign == nullptr) return modes;
  return least_by(modes, [&](const Mode* mode) {
    return foreign->has_32_bit_bias ? span_of(mode->bias) : -span_of(mode->bias);
  });
}

// A clamp is left to its own node where the kernel can write the sum's output without it.
Judgement judge_stored(const NodeCase& node, Limit limit) {
  const std::int64_t zero_point =
      node.origin != nullptr && !limit.is_window() ? node.origin->zero_point : 0;
  if (zero_point != 0) limit = Limit(Math().offset(limit.range(), -zero_point));
  const auto within = [&](const quantity::Written& what, TensorId tensor) {
    return node.all_within(what, limit, Measure::after_policy(tensor),
                           node.facts.proved.tensors[tensor]);
  };
  Judgement own = within({{}, zero_point}, node.certified.outputs.front().tensor);
  const auto [what, tensor] = written_by(node);
  if (own.holds() || !what.clamp) return own;
  Judgement clamped = within(what, tensor);
  for (Objection& objection : clamped.objections) {
    for (Shown& shown : objection.shown) shown.node = what.clamp;
  }
  return clamped;
}

Judgement judge_mode(const Convolution& sum, const Mode& mode) {
  const NodeCase& node = sum.node;
  const Activations activations = judge_activations(sum, mode);
  Judgement all = judge_shape(sum, mode.limits);
  all.require(activations.judgement);
  all.require(judge_weights(sum, mode));
  if (!mode.accumulator) all.require(unstated(TargetMember::accumulator));
  if (!all.fails()) {
    all.require(judge_channels(sum, mode, activations));
    if (mode.stored) all.require(judge_stored(node, *mode.stored));
  }
  // A mode that is out on its operands is still drawn against its accumulator.
  if (mode.accumulator && !all.sums && node.proof.proved)
    all.sums.emplace(AccumulatorRange{*mode.accumulator}).proved.add(node.proved(sum.keys.acc));
  return in_mode(mode, std::move(all));
}

// The sum of a pool has no kind, and may use any mode for sums.
Judgement judge_as(const Convolution& sum, std::optional<NodeKind> kind) {
  const NodeCase& node = sum.node;
  std::vector<const Mode*> modes;
  for (const Mode& mode : node.target.modes) {
    if (kind ? mode.is_for(*kind) : mode.is_for_sums()) modes.push_back(&mode);
  }
  if (modes.empty()) return Judgement::open(reason::NoMode{kind.value_or(NodeKind::depthwise)});
  const bool type_decides = node.target.by_type && kind && modes.size() > 1;
  if (type_decides && sum.kernel) modes = picked_by_type(node, std::move(modes));
  Alternatives ways;
  for (const Mode* mode : modes) {
    if (ways.add(judge_mode(sum, *mode))) break;
  }
  if (type_decides && !sum.kernel && ways.one_holds()) return needs_model(Missing::mode);
  return std::move(ways).nearest_mode();
}

}  // namespace

Judgement judge_convolution(const Convolution& sum) {
  std::optional<Judgement> any_kind;
  for (const std::optional<NodeKind> kind : possible_kinds(sum)) {
    Judgement own = judge_as(sum, kind);
    if (!any_kind) {
      any_kind = std::move(own);
    } else if (own.outcome != any_kind->outcome && any_kind->outcome != Outcome::undetermined) {
      any_kind = needs_model(Missing::mode);
    } else if (own.holds()) {
      any_kind->uses.merge(own.uses);
    }
  }
  Judgement all = judge_shape(sum, sum.node.target.limits);
  all.require(std::move(any_kind).value());
  return all;
}

}  // namespace wai::audit
