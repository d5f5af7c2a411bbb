#include "certifier/audit/judged_nodes.hpp"

#include <fmt/format.h>

#include <utility>

#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

// A tighter proof may lead to a smaller offset, which the bias cannot take. That is no
// contradiction.
bool contradict(const Judgement& old, const Judgement& now) {
  if (old.holds()) return now.fails() && !old.rewrites.contains(Rewrite::offset_activations);
  return old.fails() && now.holds();
}

template <class Reason>
bool has_reason(const Judgement& judgement) {
  return std::ranges::any_of(judgement.objections, [](const Objection& one) {
    return std::holds_alternative<Reason>(one.reasons.front());
  });
}

}  // namespace

JudgedNodes::JudgedNodes(const Analysis& analysis, const Target& target,
                         const bounds::Effort& effort)
    : analysis_(analysis),
      target_(target),
      effort_(effort),
      nodes_(analysis.facts().certified.nodes.size(), Judgement::never_judged()) {}

bool JudgedNodes::any_in(bounds::Stretch stretch, const Predicate& is_such) const {
  return std::any_of(nodes_.begin() + stretch.first.value, nodes_.begin() + stretch.end.value,
                     is_such);
}

void JudgedNodes::judge_first_that_operands_refute() {
  const GraphFacts facts = analysis_.facts();
  for (NodeId id; !target_.profile && id < nodes_.end_id() && !effort_.expired(); ++id.value) {
    if (!judge_node(NodeCase(facts, target_, id, effort_, {.channels = 0, .is_in_time_too = true}))
             .fails())
      continue;
    judge({id, {id.value + 1}});
    return;
  }
}

// A witness has the rq.t that the model's inner steps give. Where the target's may give another,
// the two differences may cancel.
Judgement JudgedNodes::judge_in_its_operator(const NodeCase& node) {
  Judgement judgement = judge_node(node);
  if (node.origin == nullptr) return judgement;
  if (has_reason<reason::InnerStepDiffers>(judgement) ||
      (has_duty(node.origin, whg1::Origin::Duty::inner_step) &&
       has_reason<reason::OutOfTime>(judgement)))
    differ_inside_.insert(node.origin->op->position);
  if (differ_inside_.contains(node.origin->op->position) &&
      has_reason<reason::RoundsOtherwise>(judgement)) {
    judgement.make_undetermined(Doubt::inner_step_may_cancel);
    judgement.tasks.clear();
  }
  return judgement;
}

std::vector<bounds::SearchTask> JudgedNodes::judge(bounds::Stretch stretch, Haste haste,
                                                   const Predicate& is_stale) {
  const GraphFacts facts = analysis_.facts();
  std::vector<bounds::SearchTask> tasks;
  for (NodeId id = stretch.first; id < stretch.end; ++id.value) {
    Judgement& old = nodes_[id];
    const bool is_open = old.outcome == Outcome::undetermined || by_constants_alone_.contains(id);
    const bool may_get_cause = has_tasks_.erase(id) != 0;
    if (!is_open && (!(may_get_cause || (is_stale && is_stale(old))) || effort_.expired()))
      continue;
    Judgement now = judge_in_its_operator(NodeCase(facts, target_, id, effort_, haste));
    if (!is_open && contradict(old, now))
      throw Bug(fmt::format("node {} was both proved and refuted", id.value));
    // A node that was cut short says less than it did before.
    if (is_open ? !old.is_judged() || !has_reason<reason::OutOfTime>(now)
                : now.outcome == old.outcome) {
      by_constants_alone_.erase(id);
      if (is_open && now.fails() && !facts.can_run(id)) by_constants_alone_.insert(id);
      replace(old, std::move(now));
    }
    if (!old.tasks.empty()) has_tasks_.insert(id);
    if (auto own = std::exchange(old.tasks, {}); facts.can_run(id)) append(tasks, std::move(own));
  }
  return tasks;
}

void JudgedNodes::replace(Judgement& old, Judgement now) {
  failing_ = failing_ - (old.fails() ? 1 : 0) + (now.fails() ? 1 : 0);
  holding_ = holding_ - (old.holds() ? 1 : 0) + (now.holds() ? 1 : 0);
  old = std::move(now);
}

std::set<NodeId> JudgedNodes::over_limit() const {
  const GraphFacts facts = analysis_.facts();
  std::set<NodeId> ids;
  for (NodeId id; id < nodes_.end_id(); ++id.value) {
    const std::optional<whg1::SumKeys> keys = facts.certified.nodes[id].sum_keys();
    if (!keys || !nodes_[id].is_judged() || serves_lowering(facts.certified, id) ||
        (!target_.profile && !nodes_[id].sums))
      continue;
    const Limit limit =
        target_.profile ? target_.limit_on(keys->acc).value() : nodes_[id].sums.value().limit;
    if (limit.admits(facts.certified.nodes[id].intermediates.at(keys->acc))) continue;
    // Without its bias, or after a rewrite, the accumulator is not the sum that is certified.
    const bool other_sum = nodes_[id].holds() && nodes_[id].sums &&
                           !limit.admits(facts.proved.of(id)->hull(keys->acc).value_or(Interval{}));
    if (!other_sum) ids.insert(id);
  }
  return ids;
}

// A tighter interval answers nothing that the target leaves unstated, and only helps a refuted
// node to a smaller remedy.
std::set<NodeId> JudgedNodes::to_tighten() const {
  std::set<NodeId> ids;
  const GraphFacts facts = analysis_.facts();
  for (NodeId id; id < nodes_.end_id(); ++id.value) {
    const auto hangs_on_intervals = [&](const Objection& one) {
      const report::Rule& rule = one.cause.rule;
      if (nodes_[id].fails())
        return rule == rules::accumulator || (!facts.can_run(id) && one.channel);
      return rule != rules::unstated && rule != rules::time_limit && rule != rules::saturated &&
             !std::holds_alternative<reason::InnerStepDiffers>(one.reasons.front());
    };
    if (std::ranges::any_of(nodes_[id].objections, hangs_on_intervals)) ids.insert(id);
  }
  return ids;
}

// A rewrite is used only where a node cannot hold without. A tighter interval may settle a range,
// but hardly ever makes two roundings agree.
std::set<NodeId> JudgedNodes::might_shed_rewrites() const {
  Target without_rewrites = target_;
  without_rewrites.allows_rewrites = false;
  std::set<NodeId> ids;
  const GraphFacts facts = analysis_.facts();
  for (NodeId id; id < nodes_.end_id() && !effort_.expired(); ++id.value) {
    if (!nodes_[id].holds() || nodes_[id].rewrites.empty()) continue;
    const Judgement plain = judge_node(NodeCase(facts, without_rewrites, id, effort_));
    if (!plain.fails() && std::ranges::none_of(plain.objections, [](const Objection& one) {
          return one.cause.rule == rules::rounding;
        }))
      ids.insert(id);
  }
  return ids;
}

Judgements JudgedNodes::finish() && {
  const auto unjudged = std::ranges::find(nodes_, false, &Judgement::is_judged);
  if (unjudged != nodes_.end() && failing_ == 0) *unjudged = Judgement::open(reason::OutOfTime());
  return std::move(nodes_);
}

}  // namespace wai::audit
