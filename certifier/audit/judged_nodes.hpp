// The judgement of each node of one graph so far, as the facts grow.
#pragma once

#include "certifier/analysis/analysis.hpp"
#include "certifier/conditions/node_case.hpp"

namespace wai::audit {

using Judgements = Table<NodeId, Judgement>;

class JudgedNodes {
 public:
  using Predicate = std::function<bool(const Judgement&)>;

  JudgedNodes(const Analysis& analysis, const Target& target, const bounds::Effort& effort);

  const Judgement& operator[](NodeId id) const { return nodes_[id]; }
  bool all_hold() const { return holding_ == nodes_.size(); }
  // By something that no tighter proof can take back.
  bool is_refuted() const { return failing_ > by_constants_alone_.size(); }
  bool any_in(bounds::Stretch stretch, const Predicate& is_such) const;

  // Judges the nodes that are open, and gives what a search could do for them. What is settled
  // stands, since a later proof that the clock cut short may be looser. It is judged again only to
  // bring its figures up to date, if `is_stale` says so. Throws a Bug if it is then contradicted.
  std::vector<bounds::SearchTask> judge(bounds::Stretch stretch, Haste haste = {},
                                        const Predicate& is_stale = {});
  // What needs no look at a node's channels is the cheapest refutation of all.
  void judge_first_that_operands_refute();

  // Those whose certified accumulator does not fit.
  std::set<NodeId> over_limit() const;
  // Those that a tighter proof might settle, and those that it might spare a rewrite.
  std::set<NodeId> to_tighten() const;
  std::set<NodeId> might_shed_rewrites() const;

  // Some may be left unjudged, but only if another says why the graph does not hold.
  Judgements finish() &&;

 private:
  Judgement judge_in_its_operator(const NodeCase& node);
  void replace(Judgement& old, Judgement now);

  const Analysis& analysis_;
  const Target& target_;
  const bounds::Effort& effort_;
  Judgements nodes_;
  std::size_t failing_ = 0;
  std::size_t holding_ = 0;
  // Refuted with no run. A tighter proof may yet find that the channel at fault is constant.
  std::set<NodeId> by_constants_alone_;
  std::set<NodeId> has_tasks_;
  std::set<std::uint32_t> differ_inside_;  // operators
};

}  // namespace wai::audit
