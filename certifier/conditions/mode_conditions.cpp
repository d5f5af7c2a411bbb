// Which modes a conv or conv_transpose may use, and whether one of them serves it.
#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

// A certificate does not tell the kinds of a conv apart.
std::vector<NodeKind> possible_kinds(const Convolution& sum) {
  if (sum.node.is<whg1::ConvTranspose>()) return {NodeKind::transposed};
  if (!sum.kernel)
    return {NodeKind::dense, NodeKind::matrix, NodeKind::depthwise, NodeKind::grouped};
  const bounds::Kernel& kernel = *sum.kernel;
  if (kernel.depth != kernel.in_channels) {
    const bool one_to_one = kernel.depth == 1 && kernel.out_channels == kernel.in_channels;
    return {one_to_one ? NodeKind::depthwise : NodeKind::grouped};
  }
  const whg1::LoadedGraph& model = *sum.node.facts.model;
  const bool has_one_position =
      model.graph.sized() && model.plan[sum.node.parameters->inputs.front()] == whg1::Size{1, 1};
  return {has_one_position && kernel.taps() == 1 && !kernel.pads() ? NodeKind::matrix
                                                                   : NodeKind::dense};
}

// The tensor that the sum's kernel writes, having applied the relu or clamp that follows.
std::pair<quantity::Written, TensorId> written_by(const NodeCase& node) {
  const TensorId own = node.certified.outputs.front().tensor;
  const std::optional<NodeId> clamp =
      node.facts.wiring != nullptr ? node.facts.wiring->clamp_after(own) : std::nullopt;
  return {{clamp}, clamp ? node.facts.certified.nodes[*clamp].outputs.front().tensor : own};
}

// A runtime that picks a kernel by the tensors' types takes the narrowest that holds them.
std::vector<const Mode*> picked_by_type(const NodeCase& node, std::vector<const Mode*> modes) {
  const Wiring& wiring = *node.facts.wiring;
  std::map<Number, std::vector<const Mode*>> by_span;
  for (const Mode* mode : modes) {
    if (!mode->activation ||
        !mode->activation->admits(wiring.certified(node.parameters->inputs.front())) ||
        (mode->stored && !mode->stored->admits(wiring.certified(written_by(node).second))))
      continue;
    const Interval& range = mode->activation->range();
    by_span[Math().subtract(range.hi, range.lo)].push_back(mode);
  }
  return by_span.empty() ? std::move(modes) : std::move(by_span.begin()->second);
}

// A clamp is left to its own node where the kernel can write the sum's output without it.
Judgement judge_stored(const NodeCase& node, const Limit& limit) {
  const auto within = [&](const quantity::Written& what, TensorId tensor) {
    return node.all_within(what, limit, Measure::after_policy(tensor),
                           node.facts.proved.tensors[tensor]);
  };
  Judgement own = within({}, node.certified.outputs.front().tensor);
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

Judgement judge_as(const Convolution& sum, NodeKind kind) {
  const NodeCase& node = sum.node;
  std::vector<const Mode*> modes = node.target.modes_for(kind);
  if (modes.empty()) return Judgement::open(reason::NoMode{kind});
  const bool type_decides = node.target.by_type && modes.size() > 1;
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
  for (const NodeKind kind : possible_kinds(sum)) {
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
