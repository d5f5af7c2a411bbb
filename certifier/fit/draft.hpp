// A graph whose policies are being chosen. After a change, only the nodes that it reaches are
// bounded again.
#pragma once

#include "certifier/audit/fitted.hpp"

namespace wai::fit {

using audit::Goal;
using bounds::Interval;

// A node that does not meet the goal.
struct Obstacle {
  NodeId node;
  bool is_about_range;
  std::optional<audit::Judgement> judgement{};  // against a target
};

class Draft {
 public:
  // What they refer to must outlive it.
  Draft(const audit::GraphFacts& original, const Goal& goal, const bounds::Effort& effort);

  const whg1::Graph& graph() const { return loaded_.graph; }
  const whg1::TensorDecl& original(TensorId tensor) const {
    return original_.model->graph.tensors[tensor];
  }

  const std::vector<NodeId>& readers_of(TensorId tensor) const { return readers_[tensor]; }

  void set(TensorId tensor, const whg1::TensorDecl& declared);
  // Among the nodes up to `last`, except those that are ignored.
  std::optional<Obstacle> first_obstacle(NodeId last);
  void ignore(NodeId node) { ignored_.insert(node); }

  // These hold for the nodes that first_obstacle() has passed.

  // What the standard's pass gives the tensor under its original policy.
  Range widest(TensorId tensor) const;
  // What the tensor is proved to hold in the original graph.
  Range proved(TensorId tensor) const;
  bool is_harmless(TensorId tensor, const whg1::TensorDecl& declared) const;

 private:
  bool bound(NodeId id);
  bool reads_the_same(NodeId id) const;
  std::optional<Interval> proved_before_policy(TensorId tensor) const;
  bounds::SharedNodeProof proof_of(NodeId id) const;
  std::optional<Obstacle> judge(NodeId id);
  bool narrower_mode_may_serve(const audit::GraphFacts& facts, NodeId id) const;
  void mark_readers(TensorId tensor);

  const audit::GraphFacts original_;
  const Goal& goal_;
  const bounds::Effort& effort_;
  whg1::LoadedGraph loaded_;
  bounds::Makers writers_;
  Table<TensorId, std::vector<NodeId>> readers_;

  report::CertifiedGraph certified_;
  Table<TensorId, Interval> intervals_;
  bounds::Proof proof_;  // only for a target
  audit::Wiring wiring_;
  std::map<TensorId, std::optional<Interval>> proved_inputs_;
  std::vector<bool> may_differ_;  // from the original's values
  std::set<NodeId> pending_;      // to be bounded again, or in the way
  std::set<NodeId> ignored_;
};

inline whg1::TensorDecl with_policy(whg1::TensorDecl tensor, whg1::Policy policy,
                                    Range range = {}) {
  tensor.policy = policy;
  tensor.range = range;
  return tensor;
}

}  // namespace wai::fit
