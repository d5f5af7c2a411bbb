#include "certifier/audit/rounds.hpp"

#include <fmt/format.h>

#include <utility>

#include "bounds/search/patterns.hpp"
#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t deep_rounds = 4;
// Once the claim is refuted, what is left open matters less.
constexpr double share_once_refuted = 0.2;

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

class Rounds {
 public:
  Rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort)
      : analysis_(analysis),
        target_(target),
        without_rewrites_(target),
        effort_(effort),
        nodes_(analysis.facts().proved.nodes.size(), Judgement{Outcome::undetermined}) {
    without_rewrites_.allows_rewrites = false;
  }

  Judgements run() && {
    judge();
    for (const double share : {2e-3, 1e-2}) {
      if (analysis_.wants_figures() || tasks_.empty()) break;
      try_everything(share);
      if (is_enough()) return std::move(nodes_);
    }
    if (!tasks_.empty()) run_tasks(1, 0.05);
    // With no task only a figure is at stake, and an imported graph has no smaller size to be run
    // at.
    const bool is_brief = tasks_.empty() && analysis_.facts().model->graph.is_imported();
    // A few decodes still test a proof that needs none.
    analysis_.try_patterns(tasks_, tasks_.empty() ? 4 : 3 * bounds::pattern_count,
                           is_enough() ? 2e-3 : (is_brief ? 0.1 : 1));
    judge();
    if (is_enough()) return std::move(nodes_);
    std::set<NodeId> to_tighten = nodes_to_tighten();
    const std::set<NodeId> over_limit = nodes_over_limit();
    to_tighten.insert(over_limit.begin(), over_limit.end());
    for (const std::size_t breadth : {2U, 8U}) {
      if (!tasks_.empty()) run_tasks(breadth, 0.1);
    }
    if (is_enough()) return std::move(nodes_);
    if (!to_tighten.empty()) {
      analysis_.tighten(to_tighten,
                        refuted() ? share_once_refuted * (over_limit.empty() ? 0.1 : 2) : 1);
      judge();
    }
    for (std::size_t round = 0; round < (refuted() ? 1 : deep_rounds) && !tasks_.empty(); ++round)
      run_tasks(16, 1.0 / deep_rounds);
    if (is_enough()) return std::move(nodes_);
    analysis_.search_widest(nodes_over_limit(), 0.8);
    judge(true);
    return std::move(nodes_);
  }

 private:
  bool refuted() const { return std::ranges::any_of(nodes_, &Judgement::fails); }

  bool is_enough() const {
    const auto failing = static_cast<std::size_t>(std::ranges::count_if(nodes_, &Judgement::fails));
    return !analysis_.wants_figures() &&
           (failing > by_constants_alone_.size() || std::ranges::all_of(nodes_, &Judgement::holds));
  }

  // A small model is mostly settled by a small part of the work that a large one may need.
  void try_everything(double share) {
    analysis_.try_patterns(tasks_, bounds::pattern_count, share);
    judge();
    if (is_enough()) return;
    analysis_.tighten(nodes_to_tighten(), share);
    judge();
    if (!is_enough() && !tasks_.empty()) run_tasks(16, share);
  }

  void run_tasks(std::size_t breadth, double share) {
    analysis_.run_tasks(tasks_, breadth, refuted() ? share * share_once_refuted : share);
    judge();
  }

  // A witness has the rq.t that the model's inner steps give. Where the target's may give another,
  // the two differences may cancel.
  Judgement judge_in_its_operator(const NodeCase& node) {
    Judgement judgement = judge_node(node);
    if (node.origin == nullptr) return judgement;
    if (has_reason<reason::InnerStepDiffers>(judgement))
      differ_inside_.insert(node.origin->op->position);
    if (differ_inside_.contains(node.origin->op->position) &&
        has_reason<reason::RoundsOtherwise>(judgement)) {
      judgement.make_undetermined(Doubt::inner_step_may_cancel);
      judgement.tasks.clear();
    }
    return judgement;
  }

  // What is settled stands, since a later proof that the clock cut short may be looser. The last
  // judging only brings the figures of settled nodes up to date.
  void judge(bool settled_too = false) {
    const GraphFacts facts = analysis_.facts();
    tasks_.clear();
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      Judgement& old = nodes_[id];
      const bool is_open =
          old.outcome == Outcome::undetermined || by_constants_alone_.erase(id) != 0;
      const bool may_get_cause = has_tasks_.erase(id) != 0;
      if (!is_open && (!(settled_too || may_get_cause) || effort_.expired())) continue;
      Judgement now = judge_in_its_operator(NodeCase(facts, target_, id, effort_));
      if (!is_open && contradict(old, now))
        throw Bug(fmt::format("node {} was both proved and refuted", id.value));
      if (is_open && now.fails() && !facts.can_run(id)) by_constants_alone_.insert(id);
      if (is_open || now.outcome == old.outcome) old = std::move(now);
      if (!old.tasks.empty()) has_tasks_.insert(id);
      if (facts.can_run(id)) append(tasks_, std::move(old.tasks));
      old.tasks.clear();
    }
  }

  // Where the certified accumulator does not fit, a reader wants to know how near the truth comes.
  std::set<NodeId> nodes_over_limit() {
    const GraphFacts facts = analysis_.facts();
    std::set<NodeId> ids;
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      const std::optional<whg1::SumKeys> keys = facts.certified.nodes[id].sum_keys();
      if (!keys || serves_lowering(facts.certified, id) || (!target_.profile && !nodes_[id].sums))
        continue;
      const Limit limit =
          target_.profile ? target_.limit_on(keys->acc).value() : nodes_[id].sums.value().limit;
      // Without its bias, or after a rewrite, the accumulator is not the sum that is certified.
      const bool other_sum =
          nodes_[id].holds() && nodes_[id].sums &&
          !limit.admits(facts.proved.nodes[id].hull(keys->acc).value_or(Interval{}));
      if (!other_sum && !limit.admits(facts.certified.nodes[id].intermediates.at(keys->acc)))
        ids.insert(id);
    }
    return ids;
  }

  // A tighter interval answers nothing that the target leaves unstated, and only helps a refuted
  // node to a smaller remedy.
  std::set<NodeId> nodes_to_tighten() {
    std::set<NodeId> ids;
    const GraphFacts facts = analysis_.facts();
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      const auto hangs_on_intervals = [&](const Objection& one) {
        const report::Rule& rule = one.cause.rule;
        if (nodes_[id].fails())
          return rule == rules::accumulator || (!facts.can_run(id) && one.channel);
        return rule != rules::unstated && rule != rules::saturated &&
               !std::holds_alternative<reason::InnerStepDiffers>(one.reasons.front());
      };
      if (std::ranges::any_of(nodes_[id].objections, hangs_on_intervals) || might_shed_rewrites(id))
        ids.insert(id);
    }
    return ids;
  }

  // A rewrite is used only where a node cannot hold without. A tighter interval may settle a range,
  // but hardly ever makes two roundings agree.
  bool might_shed_rewrites(NodeId id) const {
    if (!nodes_[id].holds() || nodes_[id].rewrites.empty() || effort_.expired()) return false;
    const GraphFacts facts = analysis_.facts();
    const Judgement plain = judge_node(NodeCase(facts, without_rewrites_, id, effort_));
    return !plain.fails() && std::ranges::none_of(plain.objections, [](const Objection& one) {
      return one.cause.rule == rules::rounding;
    });
  }

  Analysis& analysis_;
  const Target& target_;
  Target without_rewrites_;
  const bounds::Effort& effort_;
  Judgements nodes_;
  // Refuted with no run. A tighter proof may yet find that the channel at fault is constant.
  std::set<NodeId> by_constants_alone_;
  std::set<NodeId> has_tasks_;
  std::set<std::uint32_t> differ_inside_;  // operators
  std::vector<bounds::SearchTask> tasks_;
};

}  // namespace

Judgements judge_in_rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort) {
  return Rounds(analysis, target, effort).run();
}

}  // namespace wai::audit
