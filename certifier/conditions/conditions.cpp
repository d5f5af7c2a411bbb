#include "certifier/conditions/conditions.hpp"

#include "bounds/rules/rules.hpp"
#include "certifier/conditions/requant_conditions.hpp"

namespace wai::audit {
namespace {

// Of a run of like channels, so many are tried for one that a decode refutes.
constexpr std::uint32_t most_channels_tried = 16;
// A chscale could have one for each multiplier.
constexpr std::size_t most_tasks = 2048;

Judgement judge_intermediates(const NodeCase& node) {
  Judgement all = Judgement::nothing_required();
  for (const auto& [key, interval] : node.certified.intermediates) {
    if (const auto limit = node.target.limit_on(key))
      all.require(node.intermediate_within(quantity::Intermediate{key}, key, *limit));
  }
  return all;
}

// All that a profile asks of a node but for its intermediates.
Judgement judge_tensors_and_parameters(const NodeCase& node, const Limit& tensor) {
  Judgement all = Judgement::nothing_required();
  all.require(node.result_within(tensor));
  all.require(node.stored_within(tensor));
  const Table<ScalarId, Range>& scalars = node.facts.certified.scalars;
  for (ScalarId id; node.id.value == 0 && id < scalars.end_id(); ++id.value) {
    all.require(node.all_within(quantity::Scalar{id}, tensor, Measure::of(id),
                                {1, Interval::of(scalars[id])}));
  }
  if (node.target.profile == bounds::Profile::acc32) {
    all.require(node.no_check_can_refuse());
    for (const auto& [key, value, allowed] : node.certified.broken_parameters) {
      // The multiplier of an average is the lowering's.
      if (has_duty(node.origin, whg1::Origin::Duty::average)) continue;
      all.require(
          value ? constant_within(quantity::Parameter{key}, Limit(Interval::of(allowed)), *value)
                : Judgement::refuted(reason::StatedParameter{key}));
    }
  }
  return all;
}

Judgement judge_profile(const NodeCase& node) {
  Judgement all = judge_intermediates(node);
  if (const auto tensor = node.target.limit_on_tensors())
    all.require(judge_tensors_and_parameters(node, *tensor));
  // The accumulator is the cause of what follows it.
  const auto others = std::ranges::stable_partition(
      all.objections, [](const Objection& one) { return one.cause.rule == rules::accumulator; });
  add_sum_needs(
      node, Limit::of_width(allowed_bits(node.target.profile.value(), whg1::WidthClass::tensor)),
      {all.objections.begin(), others.begin()});
  return all;
}

Judgement judge_in_any_mode(std::span<const RequantJudge> modes, const RequantPlace& place) {
  Alternatives ways;
  for (const RequantJudge& mode : modes) {
    const auto bias = [&](std::int64_t pre_bias, const Number& lowered) {
      return BeforeScaling{pre_bias != 0 || lowered != 0 ? mode.judge_bias(pre_bias, -lowered)
                                                         : Judgement::nothing_required()};
    };
    if (ways.add(mode.judge(place, bias))) break;
  }
  return std::move(ways).best();
}

// The channels of a run share their proof, but a refutation needs all its witnesses in one of them.
Judgement judge_run(const NodeCase& node, std::span<const RequantJudge> modes,
                    const bounds::ChannelProof& run, std::uint32_t row) {
  std::optional<Judgement> open;
  for (const std::uint32_t channel : run.channels.each() | std::views::take(most_channels_tried)) {
    Judgement own = judge_in_any_mode(modes, {run, channel, row});
    node.locate(own, {channel, run.channels.count});
    if (own.outcome != Outcome::undetermined) return own;
    if (open) append(open->tasks, std::move(own.tasks));
    if (!open) open = std::move(own);
  }
  return open.value();
}

// rescale, chscale, mul, gram and apply.
Judgement judge_requant_node(const NodeCase& node, std::span<const Mode* const> allowed) {
  if (allowed.empty()) return Judgement::open(reason::NoMode{NodeKind::other});
  std::vector<RequantJudge> modes;
  for (const Mode* mode : allowed) modes.emplace_back(node, *mode);
  const auto* chscale =
      node.parameters != nullptr ? std::get_if<whg1::Chscale>(&node.parameters->op) : nullptr;
  const Range rows = chscale != nullptr ? node.facts.certified.scalars[chscale->scalar] : Range{};

  Judgement all = Judgement::nothing_required();
  std::size_t judged = 0;
  const auto judge_row = [&](const bounds::ChannelProof& run, std::uint32_t row) {
    if (node.stops_after(judged++)) return Judgement::open(reason::OutOfTime());
    Judgement own = judge_run(node, modes, run, row);
    if (all.tasks.size() >= most_tasks) own.tasks.clear();
    return own;
  };
  for (const bounds::ChannelProof& run : node.proof.runs) {
    auto row = static_cast<std::uint32_t>(rows.lo);
    Judgement own = judge_row(run, row);
    while (row++ < rows.hi && !own.fails()) {
      Judgement in_row = judge_row(run, row);
      if (in_row.outcome == own.outcome) in_row.objections.clear();
      if (own.tasks.size() >= most_tasks) in_row.tasks.clear();
      own.require(std::move(in_row));
      if (node.stops_after(judged) && !own.holds()) break;
    }
    all.require(std::move(own));
    if (node.stops_after(judged) && !all.holds()) break;
  }
  return all;
}

// Hardware that does nothing but sums would do a gram or apply as a matrix product, in one mode.
Judgement judge_as_matrix_product(const NodeCase& node) {
  std::vector<const Mode*> modes;
  for (const Mode& mode : node.target.modes) {
    if (mode.is_for(NodeKind::matrix) || (mode.is_for(NodeKind::other) && mode.activation))
      modes.push_back(&mode);
  }
  if (modes.empty()) return Judgement::open(reason::NoMode{NodeKind::matrix});
  Alternatives ways;
  for (const Mode* mode : modes) {
    Judgement own = judge_matrix_product(node, *mode);
    if (!mode->software_requant) {
      Judgement scaling = judge_requant_node(node, {&mode, 1});
      if (mode->overflow == Overflow::saturate && !own.holds())
        scaling.make_undetermined(Doubt::may_be_clipped_first);
      own.require(std::move(scaling));
    }
    if (ways.add(in_mode(*mode, std::move(own)))) break;
  }
  return std::move(ways).nearest_mode();
}

Judgement judge_operator(const Target& target, const whg1::Operator& op) {
  const std::string_view name = name_of(op);
  if (target.unsupported.contains(name)) return Judgement::refuted(reason::Unsupported{name});
  if (target.supported.contains(name)) return Judgement::met();
  const bool only_moves = std::visit(
      []<class Op>(const Op& /*op*/) {
        return bounds::KeepsValues<Op> || OneOf<Op, whg1::Concat, whg1::SubposMerge, whg1::Fill>;
      },
      op);
  return target.software_operators || only_moves ? Judgement::nothing_required()
                                                 : Judgement::open(reason::Unlisted{name});
}

}  // namespace

void add_sum_needs(const NodeCase& node, const Limit& limit, std::span<Objection> objections) {
  if (objections.empty()) return;
  const whg1::SumKeys keys = node.certified.sum_keys().value();
  Interval terms;
  for (const bounds::ChannelProof& run : node.proof.runs)
    terms = hull(terms, run.sum ? run.sum->partial : node.proved(run, keys.acc));
  const SumNeeds needs{limit, node.proved(keys.acc), terms, node.proved(keys.term)};
  for (Objection& objection : objections) objection.sum_needs = needs;
}

Judgement judge_node(const NodeCase& node) {
  const Target& target = node.target;
  if (serves_lowering(node.facts.certified, node.id)) {
    const std::optional<Limit> tensor = target.limit_on_tensors();
    return tensor ? node.inputs_within(*tensor) : Judgement::nothing_required();
  }
  if (target.judges_only_sums && !node.certified.sum_keys()) return Judgement::nothing_required();
  if (target.is_own_interpreter) return judge_in_interpreter(node);
  if (target.profile) return judge_profile(node);

  Judgement all = judge_operator(target, node.certified.op.blank());
  // Hardware that has no table of 16 bits may yet have one of 8.
  if (node.origin != nullptr && node.is<whg1::Lut16>() && !all.holds())
    all = Judgement::open(reason::UnlistedTable());
  const bool convolves = node.is<whg1::Conv, whg1::ConvTranspose>();
  if (convolves) all.require(judge_convolution(Convolution(node)));
  if (target.software_operators) {
    if (node.is<whg1::Gram, whg1::Apply>()) all.require(judge_as_matrix_product(node));
    return all;
  }

  const bool requantises = node.certified.info().keys.has(Key::rq_t);
  if (requantises && !convolves)
    all.require(judge_requant_node(node, target.modes_for(NodeKind::other)));
  all.require(node.no_check_can_refuse());
  if (!target.tensor) {
    all.require(unstated(TargetMember::tensor));
    return all;
  }
  all.require(judge_intermediates(node));
  // A requantised result is judged under the target's rounding, with the rest of its channel.
  if (!requantises) all.require(node.result_within(*target.tensor));
  all.require(node.stored_within(*target.tensor));
  return all;
}

}  // namespace wai::audit
