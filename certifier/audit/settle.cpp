#include "certifier/audit/settle.hpp"

#include "bounds/search/patterns.hpp"
#include "certifier/audit/conditions.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t deep_rounds = 4;
// Once the claim is refuted, what is left open matters less.
constexpr double share_once_refuted = 0.2;

class Settler {
 public:
  Settler(Analysis& analysis, const Target& target, const bounds::Effort& effort)
      : analysis_(analysis),
        target_(target),
        effort_(effort),
        nodes_(analysis.proof().nodes.size(), {.outcome = Outcome::undetermined}) {}

  Judgements run() && {
    judge();
    if (!quests_.empty()) pursue(1, 0.05);
    analysis_.probe(quests_, quests_.empty() ? 4 : 3 * bounds::pattern_count);
    judge();
    std::set<NodeId> doubted = doubted_nodes();
    const std::set<NodeId> outgrown = outgrown_nodes();
    doubted.insert(outgrown.begin(), outgrown.end());
    for (const std::size_t breadth : {2U, 8U}) {
      if (!quests_.empty()) pursue(breadth, 0.1);
    }
    if (!doubted.empty()) {
      analysis_.tighten(doubted, refuted() ? share_once_refuted * (outgrown.empty() ? 0.1 : 2) : 1);
      judge();
    }
    for (std::size_t round = 0; round < (refuted() ? 1 : deep_rounds) && !quests_.empty(); ++round)
      pursue(16, 1.0 / deep_rounds);
    analysis_.stretch(outgrown_nodes(), 0.8);
    judge(true);
    return std::move(nodes_);
  }

 private:
  bool refuted() const { return std::ranges::any_of(nodes_, &Judgement::fails); }

  void pursue(std::size_t breadth, double share) {
    analysis_.pursue(quests_, breadth, refuted() ? share * share_once_refuted : share);
    judge();
  }

  // Any proof that holds and any refutation stands, whatever a later stage is left with. The last
  // judging only brings the figures of settled nodes up to date.
  void judge(bool settled_too = false) {
    const Knowledge knowledge = analysis_.knowledge();
    quests_.clear();
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      Judgement& old = nodes_[id];
      const bool by_constants_alone = old.fails() && !knowledge.runnable;
      if (old.outcome != Outcome::undetermined && !by_constants_alone &&
          (!settled_too || effort_.expired()))
        continue;
      Judgement now = judge_node(NodeCase(knowledge, target_, id, effort_));
      if (now.outcome == old.outcome || (now.outcome != Outcome::undetermined && !old.holds()))
        old = std::move(now);
      std::ranges::move(old.quests, std::back_inserter(quests_));
      old.quests.clear();
    }
    if (!knowledge.runnable) quests_.clear();
  }

  // Where the certified accumulator does not fit, a reader wants to know how near the truth comes.
  std::set<NodeId> outgrown_nodes() {
    const Knowledge knowledge = analysis_.knowledge();
    std::set<NodeId> ids;
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      const std::optional<whg1::SumKeys> keys =
          whg1::sum_keys_of(knowledge.loaded.graph.nodes[id].op);
      if (!keys || (!target_.profile && !nodes_[id].load)) continue;
      const Limit limit =
          target_.profile ? Limit::of_width(allowed_bits(*target_.profile, whg1::WidthClass::acc))
                          : nodes_[id].load.value().limit;
      // Without its bias, or after a rewrite, the accumulator is not the sum that is certified.
      const bool other_sum =
          nodes_[id].holds() && nodes_[id].load &&
          !limit.admits(knowledge.proof.nodes[id].hull(keys->acc).value_or(Interval{}));
      if (!other_sum && !limit.admits(knowledge.certified.nodes[id].intermediates.at(keys->acc)))
        ids.insert(id);
    }
    return ids;
  }

  // A tighter interval answers nothing that the target leaves unstated, and only helps a refuted
  // node to a smaller remedy.
  std::set<NodeId> doubted_nodes() {
    std::set<NodeId> ids;
    const bool runnable = analysis_.knowledge().runnable;
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      const auto hangs_on_intervals = [&](const Objection& one) {
        if (one.outcome == Outcome::fails)
          return one.rule.name == rules::accumulator.name || (!runnable && one.channel);
        return one.rule.name != rules::unstated.name && one.rule.name != rules::saturated.name;
      };
      if (std::ranges::any_of(nodes_[id].objections, hangs_on_intervals)) ids.insert(id);
    }
    return ids;
  }

  Analysis& analysis_;
  const Target& target_;
  const bounds::Effort& effort_;
  Judgements nodes_;
  std::vector<bounds::Quest> quests_;
};

}  // namespace

Judgements settle(Analysis& analysis, const Target& target, const bounds::Effort& effort) {
  return Settler(analysis, target, effort).run();
}

}  // namespace wai::audit
