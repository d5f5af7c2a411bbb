#include "certifier/audit/stated_conditions.hpp"

#include <fmt/core.h>

#include "certifier/audit/conditions.hpp"
#include "certifier/audit/sum_conditions.hpp"

namespace wai::audit {
namespace {

using bounds::NodeBounds;
using certifier::StatedNode;

Judgement stated_within(const Condition& condition, const Interval& interval) {
  if (condition.limit.admits(interval)) return {};
  return Judgement::of(
      {.rule = condition.rule,
       .key = condition.key,
       .clauses = {fmt::format("{} needs {} bits by the certificate, {}, which {} does not hold; "
                               "only the weights can show whether it really overflows",
                               condition.name, interval.bits().value, to_text(interval),
                               condition.limit.text())},
       .expected = condition.limit.text(),
       .actual = to_text(interval),
       .remedy = condition.remedy});
}

Judgement needs_model(std::string_view what) {
  return Judgement::of({.rule = rules::needs_model,
                        .clauses = {fmt::format("a certificate does not hold {}", what)},
                        .remedy = "ask the vendor for the model, and audit that"});
}

Judgement judge_intermediate(const StatedNode& node, Key key, const Limit& limit) {
  const bounds::Intermediates& stated = node.bounds.intermediates;
  const std::string name(name_of(key));
  const std::optional<whg1::SumKeys> sums = whg1::sum_keys_of(node.op);
  if (!sums || key != sums->acc)
    return stated_within({rules::intermediate, name, name, limit}, stated.at(key));
  return stated_within({rules::accumulator, name, name, limit,
                        accumulator_remedy(limit, stated.at(key), stated.at(sums->term))},
                       stated.at(key));
}

// A check that takes nothing off the result can never refuse.
Judgement judge_outputs(const NodeBounds& node, const Limit& limit, bool checks_matter) {
  Judgement all;
  for (const bounds::OutputBounds& output : node.outputs) {
    all.require(stated_within({rules::tensor, "result", "the result", limit}, output.result));
    if (output.policy == whg1::Policy::saturate)
      all.require(
          stated_within({rules::tensor, "tensor", "the output, after its saturate policy,", limit},
                        output.interval));
    if (output.policy == whg1::Policy::check && checks_matter) {
      all.require(stated_within({rules::check_policy, "result", "the checked result",
                                 Limit(output.interval), "a saturate policy in place of the check"},
                                output.result));
    }
  }
  return all;
}

Judgement judge_profile(const StatedNode& node, bounds::Profile profile) {
  const bool strict = profile == bounds::Profile::acc32;
  Judgement all;
  for (const auto& [key, interval] : node.bounds.intermediates) {
    all.require(judge_intermediate(
        node, key, Limit::of_width(allowed_bits(profile, info_of(key).width_class))));
  }
  all.require(judge_outputs(
      node.bounds, Limit::of_width(allowed_bits(profile, whg1::WidthClass::tensor)), strict));
  for (const bounds::BrokenParameter& parameter : node.bounds.broken_parameters) {
    if (!strict) break;
    all.require(Judgement::of(
        {Outcome::fails,
         rules::parameter,
         std::string(parameter.key),
         {fmt::format("the certificate itself says that {} breaks acc32", parameter.key)}}));
  }
  return all;
}

Judgement judge_requant(const Mode& mode) {
  if (mode.software_requant) return {};
  return mode.requant.empty() ? unstated("requant")
                              : needs_model("the multipliers, shifts, biases and rounding");
}

// A range of n bits has a value beyond the narrower signed range, on one side or the other.
Judgement judge_weights(Bits bits, const Limit& limit) {
  const Interval all = Interval::of_width(bits);
  if (limit.admits(all)) return {};
  if (bits <= Bits{limit.bits().value + (limit.is_window() ? 1 : 0)})
    return needs_model("the least and the greatest weight");
  return Judgement::of(
      {Outcome::fails,
       rules::weight,
       "weight",
       {fmt::format("the certificate itself gives the weights {} bits, which {} does not hold",
                    bits.value, limit.text())}});
}

Judgement judge_mode(const StatedNode& node, const Interval& activations, const Mode& mode) {
  const whg1::SumKeys keys = whg1::sum_keys_of(node.op).value();
  const Interval& sums = node.bounds.intermediates.at(keys.acc);
  Judgement all = judge_requant(mode);
  all.require(mode.activation ? stated_within({rules::activation, "activation", "an activation",
                                               *mode.activation},
                                              with_zero(activations))
                              : unstated("activation"));
  all.require(mode.weight ? judge_weights(node.bounds.weight_bits.value(), *mode.weight)
                          : unstated("weight"));
  all.require(mode.accumulator ? judge_intermediate(node, keys.acc, *mode.accumulator)
                               : unstated("accumulator"));
  if (mode.accumulator) all.load.emplace(Load{*mode.accumulator}).proved.add(sums);
  if (mode.weight_abs_sum) all.require(needs_model("the sum of a channel's weights"));
  if (mode.partial) {
    const Interval few =
        Math().scaled(mode.partial->terms, with_zero(node.bounds.intermediates.at(keys.term)));
    all.require(stated_within(
        {rules::partial, "partial", fmt::format("a sum of {} products", mode.partial->terms),
         mode.partial->range},
        intersection(few, sums).value_or(sums)));
  }
  return all;
}

Judgement judge_arithmetic(const StatedNode& node, const Interval& activations,
                           const Target& target) {
  const bool transposed = std::holds_alternative<whg1::ConvTranspose>(node.op);
  const bool convolves = transposed || std::holds_alternative<whg1::Conv>(node.op);
  if (!convolves &&
      (target.software_operators || node.bounds.intermediates.find(Key::rq_t) == nullptr))
    return {};
  if (target.modes.empty()) return unstated("modes");
  Alternatives modes;
  for (std::size_t index = 0; index < target.modes.size(); ++index) {
    Judgement judgement = convolves ? judge_mode(node, activations, target.modes[index])
                                    : judge_requant(target.modes[index]);
    for (Objection& objection : judgement.objections) objection.modes = {index};
    if (modes.add(std::move(judgement))) break;
  }
  Judgement all = std::move(modes).best();
  const KernelLimits& most = target.limits;
  if (convolves && (most.kernel || most.kernel_height || most.kernel_area ||
                    (transposed ? most.transposed_stride : most.stride))) {
    all.require(needs_model("the kernel's size and stride"));
  }
  return all;
}

Judgement judge_target(const StatedNode& node, const Interval& activations, const Target& target) {
  Judgement all = judge_operator(target, node.op);
  all.require(judge_arithmetic(node, activations, target));
  if (target.software_operators) return all;
  if (!target.tensor) {
    all.require(unstated("tensor"));
    return all;
  }
  for (const auto& [key, interval] : node.bounds.intermediates) {
    if (is_tensor_wide(key)) all.require(judge_intermediate(node, key, *target.tensor));
  }
  all.require(judge_outputs(node.bounds, *target.tensor, true));
  return all;
}

Judgement judge_inputs(const certifier::StatedGraph& graph, const Target& target) {
  const std::optional<Limit> limit =
      target.profile ? Limit::of_width(allowed_bits(*target.profile, whg1::WidthClass::tensor))
                     : target.tensor;
  Judgement all;
  if (!limit) return all;
  for (const certifier::StatedInput& input : graph.inputs) {
    all.require(stated_within(
        {rules::tensor, "tensor", fmt::format("input tensor {}", input.tensor.value), *limit},
        Interval::of(input.range)));
  }
  for (ScalarId id; target.profile && id < graph.scalars.end_id(); ++id.value) {
    all.require(stated_within({rules::tensor, "scalar", fmt::format("scalar {}", id.value), *limit},
                              Interval::of(graph.scalars[id])));
  }
  return all;
}

}  // namespace

Judgements judge_stated(const certifier::StatedGraph& graph, const Target& target) {
  // With no wiring, a node's input may be any earlier tensor of the width that it states.
  std::map<Bits, bounds::Hull> tensors;
  const auto add_tensor = [&](const Interval& interval) { tensors[interval.bits()].add(interval); };
  for (const certifier::StatedInput& input : graph.inputs) add_tensor(Interval::of(input.range));
  bool after_saturation = false;
  Judgements nodes;
  for (const StatedNode& node : graph.nodes) {
    const Bits input_bits = node.bounds.input_bits.empty()
                                ? Bits{1}
                                : std::min(node.bounds.input_bits.front(), Bits{Limit::most_bits});
    const auto alike = tensors.find(input_bits);
    const Interval activations =
        alike != tensors.end() ? alike->second.interval() : Interval::of_width(input_bits);
    Judgement judgement = target.profile ? judge_profile(node, *target.profile)
                                         : judge_target(node, activations, target);
    if (nodes.empty()) judgement.require(judge_inputs(graph, target));
    after_saturation = after_saturation || node.bounds.saturated;
    if (after_saturation) judgement.require(saturated());
    nodes.add(std::move(judgement));
    for (const bounds::OutputBounds& output : node.bounds.outputs) add_tensor(output.interval);
  }
  return nodes;
}

}  // namespace wai::audit
