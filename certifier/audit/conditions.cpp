#include "certifier/audit/conditions.hpp"

#include <fmt/core.h>

#include "bounds/rules/rules.hpp"
#include "certifier/audit/requant_conditions.hpp"
#include "certifier/audit/sum_conditions.hpp"

namespace wai::audit {
namespace {

// Of a run of like channels, so many are tried for one that a decode refutes.
constexpr std::uint32_t most_channels_tried = 16;

// What the policies let through, which no result need have.
Judgement judge_stored(const NodeCase& node, const Limit& limit) {
  Judgement all;
  for (const whg1::Input& input :
       std::span(node.graph.inputs).first(node.id.value == 0 ? node.graph.inputs.size() : 0)) {
    all.require(node.stored_within(input.tensor, limit));
  }
  for (const TensorId output : node.node.outputs) {
    if (node.graph.tensors[output].policy == whg1::Policy::saturate)
      all.require(node.stored_within(output, limit));
  }
  return all;
}

Judgement judge_checks(const NodeCase& node) {
  Judgement all;
  for (const TensorId output : node.node.outputs) all.require(node.check_cannot_refuse(output));
  return all;
}

Judgement judge_profile(const NodeCase& node, bounds::Profile profile) {
  const auto limit_of = [&](whg1::WidthClass width_class) {
    return Limit::of_width(allowed_bits(profile, width_class));
  };
  const Limit tensor = limit_of(whg1::WidthClass::tensor);
  const bounds::NodeBounds& certified = node.knowledge.certified.nodes[node.id];
  Judgement all;
  for (const auto& [key, interval] : certified.intermediates)
    all.require(node.intermediate_within(key, limit_of(info_of(key).width_class)));
  all.require(node.result_within(tensor));
  all.require(judge_stored(node, tensor));
  for (ScalarId id; node.id.value == 0 && id < node.graph.scalars.end_id(); ++id.value) {
    all.require(
        node.all_within({rules::tensor, "scalar", fmt::format("scalar {}", id.value), tensor},
                        Measure::of(id), {1, Interval::of(node.graph.scalars[id])}));
  }
  if (profile == bounds::Profile::acc32) {
    all.require(judge_checks(node));
    for (const auto& [key, value, allowed] : certified.broken_parameters) {
      all.require(constant_within({rules::parameter, std::string(key), std::string(key),
                                   Limit(Interval::of(allowed)), "a model quantised for 32 bits"},
                                  value));
    }
  }
  for (Objection& objection : all.objections) {
    if (objection.rule.name != rules::accumulator.name) continue;
    const whg1::SumKeys keys = whg1::sum_keys_of(node.node.op).value();
    objection.remedy = accumulator_remedy(tensor, node.proved(keys.acc), node.proved(keys.term));
  }
  // The accumulator is the cause of what follows it.
  std::ranges::stable_partition(all.objections, [](const Objection& one) {
    return one.rule.name == rules::accumulator.name;
  });
  return all;
}

Judgement judge_in_any_mode(std::span<const RequantJudge> modes, const RequantChannel& channel,
                            const Target& target) {
  Alternatives ways;
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const bool has_bias = !target.modes[i].requant.empty();
    const auto bias = [&](const Number& lowered) {
      const bool needed = has_bias && (channel.rq.pre_bias != 0 || lowered != 0);
      return needed ? modes[i].judge_bias(channel.rq.pre_bias, -lowered) : Judgement{};
    };
    if (ways.add(modes[i].judge(channel, bias))) break;
  }
  return std::move(ways).best();
}

// The channels of a run share their proof, but a refutation needs all its witnesses in one of them.
Judgement judge_run(const NodeCase& node, std::span<const RequantJudge> modes,
                    const bounds::ChannelProof& run, const whg1::Requant::Channel& rq,
                    std::uint32_t row) {
  Judgement open;
  for (const std::uint32_t channel : run.channels.each() | std::views::take(most_channels_tried)) {
    Judgement own = judge_in_any_mode(
        modes, {rq, node.proved(run, Key::rq_t), Measure::of(node.id, Key::rq_t, row), channel},
        node.target);
    own.locate({channel, run.channels.count});
    if (own.outcome != Outcome::undetermined) return own;
    if (channel != run.channels.first) own.objections.clear();
    open.require(std::move(own));
  }
  return open;
}

// rescale, chscale, mul, gram and apply.
Judgement judge_requant_node(const NodeCase& node) {
  if (node.target.modes.empty()) return unstated("modes");
  std::vector<RequantJudge> modes;
  for (const Mode& mode : node.target.modes) modes.emplace_back(node, mode);
  const auto* chscale = std::get_if<whg1::Chscale>(&node.node.op);
  const Range rows = chscale != nullptr ? node.graph.scalars[chscale->scalar] : Range{};
  Judgement all;
  for (const bounds::ChannelProof& run : node.proof.runs) {
    Judgement own;
    for (auto row = static_cast<std::uint32_t>(rows.lo); row <= rows.hi && !own.fails(); ++row) {
      const std::uint32_t first = run.channels.first;
      Judgement in_row =
          judge_run(node, modes, run,
                    chscale != nullptr ? chscale->channel(row, first)
                                       : whg1::requant_of(node.node.op)->channel(first),
                    row);
      if (in_row.outcome == own.outcome) in_row.objections.clear();
      own.require(std::move(in_row));
    }
    all.require(std::move(own));
  }
  return all;
}

}  // namespace

bool is_tensor_wide(Key key) {
  const std::string_view name = name_of(key);
  return !name.starts_with("rq.") && !name.starts_with("conv") && key != Key::igdn_gx2;
}

Judgement judge_operator(const Target& target, const whg1::Operator& op) {
  const std::string name(name_of(op));
  if (target.unsupported.contains(name)) {
    return Judgement::of({.outcome = Outcome::fails,
                          .rule = rules::unsupported,
                          .clauses = {fmt::format("the target lists {} as unsupported", name)},
                          .remedy = fmt::format("a claim that leaves {} to software", name)});
  }
  const bool only_moves = std::visit(
      []<class Op>(const Op& /*op*/) {
        return bounds::KeepsValues<Op> || OneOf<Op, whg1::Concat, whg1::SubposMerge, whg1::Fill>;
      },
      op);
  if (target.software_operators || only_moves || target.supported.contains(name)) return {};
  return Judgement::of(
      {.rule = rules::unstated,
       .key = "operators",
       .clauses = {fmt::format("the target does not say whether it supports {}", name)},
       .remedy = fmt::format("ask the vendor, and list {} under \"operators\" in the target file",
                             name)});
}

Judgement judge_node(const NodeCase& node) {
  const Target& target = node.target;
  if (target.profile) return judge_profile(node, *target.profile);
  const whg1::Operator& op = node.node.op;
  Judgement all = judge_operator(target, op);
  const std::optional<bounds::Kernel> kernel = bounds::Kernel::of(node.graph, node.node);
  if (kernel) all.require(judge_convolution(node, *kernel));
  if (target.software_operators) return all;

  const bool requantises =
      whg1::requant_of(op) != nullptr || std::holds_alternative<whg1::Chscale>(op);
  if (requantises && !kernel) all.require(judge_requant_node(node));
  all.require(judge_checks(node));
  if (!target.tensor) {
    all.require(unstated("tensor"));
    return all;
  }
  for (const auto& [key, interval] : node.knowledge.certified.nodes[node.id].intermediates) {
    if (is_tensor_wide(key)) all.require(node.intermediate_within(key, *target.tensor));
  }
  // A requantised result is judged under the target's rounding, with the rest of its channel.
  if (!requantises) all.require(node.result_within(*target.tensor));
  all.require(judge_stored(node, *target.tensor));
  return all;
}

}  // namespace wai::audit
