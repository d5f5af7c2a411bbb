#include "certifier/fit/draft.hpp"

#include "certifier/conditions/conditions.hpp"

namespace wai::fit {
namespace {

// A small file can double a tensor's runs of channels at every node.
constexpr std::size_t most_runs = 1024;

// A check counts as a clamp.
Range held_to(const whg1::TensorDecl& declared, const Interval& values) {
  return range_of(declared.policy == whg1::Policy::derived
                      ? values
                      : clamped(values, Interval::of(declared.range)));
}

bool has_range_objection(const audit::Judgement& judgement) {
  return std::ranges::any_of(judgement.objections, audit::is_about_range);
}

}  // namespace

Draft::Draft(const audit::GraphFacts& original, const Goal& goal, const bounds::Effort& effort)
    : original_(original),
      goal_(goal),
      effort_(effort),
      loaded_(*original.model),
      writers_(bounds::makers_of(graph())),
      readers_(graph().tensors.size()),
      certified_(original.certified),
      intervals_(tensor_intervals(graph(), certified_.nodes)),
      proof_(goal.is_standards ? bounds::Proof() : original.proved),
      wiring_(*original.wiring),
      may_differ_(graph().tensors.size()) {
  for (NodeId id; id < graph().nodes.end_id(); ++id.value) {
    for (const TensorId input : graph().nodes[id].inputs) readers_[input].push_back(id);

    pending_.insert(id);
  }
  for (const whg1::Input& input : graph().inputs)
    proved_inputs_[input.tensor] = proved_state(original, input);
}

void Draft::set(TensorId tensor, const whg1::TensorDecl& declared) {
  if (std::exchange(loaded_.graph.tensors[tensor], declared) == declared) return;
  if (const auto writer = writers_[tensor]) {
    pending_.insert(*writer);
    // A sum's kernel may write what the clamp after it gives.
    const TensorId read = graph().nodes[*writer].inputs.front();
    if (!goal_.is_standards && wiring_.clamp_after(read) && writers_[read])
      pending_.insert(writers_[read].value());
    return;
  }
  const auto input = std::ranges::find(certified_.inputs, tensor, &report::CertifiedInput::tensor);
  std::tie(input->policy, input->range) = std::pair(declared.policy, declared.range);
  intervals_[tensor] = Interval::of(declared.range);
  wiring_.set_certified(tensor, intervals_[tensor]);
  may_differ_[tensor.value] = !is_harmless(tensor, declared);
  if (!goal_.is_standards) proof_.tensors[tensor] = {declared.channels, intervals_[tensor]};
  pending_.insert(NodeId());  // with which the inputs are judged
  mark_readers(tensor);
}

void Draft::mark_readers(TensorId tensor) {
  pending_.insert(readers_[tensor].begin(), readers_[tensor].end());
}

std::optional<Obstacle> Draft::first_obstacle(NodeId last) {
  while (!pending_.empty() && *pending_.begin() <= last) {
    const NodeId id = *pending_.begin();
    const bool is_bounded = bound(id);
    if (!ignored_.contains(id)) {
      if (auto obstacle = is_bounded ? judge(id) : Obstacle{id, true}) return obstacle;
    }
    pending_.erase(id);
  }
  return std::nullopt;
}

bool Draft::reads_the_same(NodeId id) const {
  return std::ranges::none_of(graph().nodes[id].inputs,
                              [&](TensorId input) { return may_differ_[input.value]; });
}

bounds::SharedNodeProof Draft::proof_of(NodeId id) const {
  if (reads_the_same(id)) return original_.proved.of(id);
  std::vector<bounds::ChannelIntervals> inputs;
  for (const TensorId input : graph().nodes[id].inputs) {
    const bounds::ChannelIntervals& fine = proof_.tensors[input];
    inputs.push_back(fine.runs().size() <= most_runs
                         ? fine
                         : bounds::ChannelIntervals(fine.channels(), fine.hull()));
  }
  return std::make_shared<const bounds::NodeProof>(
      bound_channels(loaded_, graph().nodes[id], inputs, bounds::Reach::inside));
}

// False if the standard's pass refuses the node.
bool Draft::bound(NodeId id) {
  const whg1::Node& node = graph().nodes[id];
  try {
    certified_.nodes[id] = bound_node(loaded_, node, intervals_);
  } catch (const Refusal&) {
    return false;
  }
  if (!goal_.is_standards) proof_.kept[id] = proof_of(id);
  for (const TensorId output : node.outputs) {
    const whg1::TensorDecl& declared = graph().tensors[output];
    const bool may_differ = !is_harmless(output, declared);
    bool is_new =
        may_differ != may_differ_[output.value] || intervals_[output] != wiring_.certified(output);
    may_differ_[output.value] = may_differ;
    wiring_.set_certified(output, intervals_[output]);
    if (!goal_.is_standards) {
      const bounds::ChannelIntervals proved =
          may_differ ? after_policy(*proof_.of(id), declared) : original_.proved.tensors[output];
      is_new = std::exchange(proof_.tensors[output], proved) != proved || is_new;
    }
    if (is_new) mark_readers(output);
  }
  return true;
}

std::optional<Obstacle> Draft::judge(NodeId id) {
  if (goal_.is_standards) {
    const bounds::Profile profile = goal_.target.profile.value();
    const auto is_too_wide = [&](const report::CertifiedInput& input) {
      return misfit(input.range, profile).has_value();
    };
    const bool misfits = misfit(certified_.nodes[id], profile) ||
                         misfit_after_policy(certified_.nodes[id], profile) ||
                         (id.value == 0 && std::ranges::any_of(certified_.inputs, is_too_wide));
    return misfits ? std::optional(Obstacle{id, true}) : std::nullopt;
  }
  if (const auto clamp = wiring_.clamp_after(graph().nodes[id].outputs.front())) bound(*clamp);
  const bounds::Evidence none;
  const auto input_of = [this](NodeId node, std::size_t position) -> const auto& {
    return proof_.tensors[graph().nodes[node].inputs.at(position)];
  };
  const audit::GraphFacts facts{certified_, proof_, none, input_of, &loaded_, &wiring_, NodeId()};
  audit::Judgement judgement = judge_node(audit::NodeCase(facts, goal_.target, id, effort_));
  if (judgement.holds()) return std::nullopt;
  const bool is_about_range = has_range_objection(judgement) || narrower_mode_may_serve(facts, id);
  return Obstacle{id, is_about_range, std::move(judgement)};
}

// A judgement speaks only of the mode that comes nearest, or that the tensors' types pick.
bool Draft::narrower_mode_may_serve(const audit::GraphFacts& facts, NodeId id) const {
  const whg1::Node& node = graph().nodes[id];
  const TensorId written = wiring_.after_clamp(certified_, node.outputs.front());
  const auto is_too_wide = [&](const std::optional<audit::Limit>& limit, TensorId tensor) {
    return limit && !limit->admits(intervals_[tensor]);
  };
  audit::Target one_mode = goal_.target;
  return std::ranges::any_of(goal_.target.modes, [&](const audit::Mode& mode) {
    one_mode.modes = {mode};
    const audit::Judgement own = judge_node(audit::NodeCase(facts, one_mode, id, effort_));
    return own.holds() ? is_too_wide(mode.activation, node.inputs.front()) ||
                             is_too_wide(mode.stored, written)
                       : has_range_objection(own);
  });
}

Range Draft::widest(TensorId tensor) const {
  const whg1::TensorDecl& declared = original(tensor);
  if (!writers_[tensor]) return declared.range;
  return held_to(declared, certified_.nodes[writers_[tensor].value()].outputs.front().result);
}

std::optional<Interval> Draft::proved_before_policy(TensorId tensor) const {
  const std::optional<NodeId> writer = writers_[tensor];
  return writer ? proved_result(original_, *writer) : proved_inputs_.at(tensor);
}

Range Draft::proved(TensorId tensor) const {
  const std::optional<Interval> values = proved_before_policy(tensor);
  return values ? held_to(original(tensor), *values) : widest(tensor);
}

bool Draft::is_harmless(TensorId tensor, const whg1::TensorDecl& declared) const {
  const std::optional<NodeId> writer = writers_[tensor];
  return (!writer || reads_the_same(*writer)) &&
         (declared == original(tensor) ||
          audit::act_alike(original(tensor), declared, proved_before_policy(tensor)));
}

}  // namespace wai::fit
