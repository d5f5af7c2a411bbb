// All that a target's conditions may read of a graph. A model gives every fact. A certificate alone
// gives no parameters, no wiring and no values, and its stated intervals stand for the proved ones.
#pragma once

#include "bounds/search/evidence.hpp"
#include "bounds/tight/proof.hpp"
#include "report/certificate.hpp"

namespace wai::audit {

// How a model's nodes are joined.
class Wiring {
 public:
  Wiring(const whg1::Graph& graph, const report::CertifiedGraph& certified);

  const bounds::Interval& certified(TensorId tensor) const { return certified_[tensor]; }
  void set_certified(TensorId tensor, const bounds::Interval& interval) {
    certified_[tensor] = interval;
  }
  // The relu or clamp that alone reads the tensor, unless the graph outputs that.
  std::optional<NodeId> clamp_after(TensorId tensor) const { return clamps_[tensor]; }
  // The output of that, or else the tensor itself.
  TensorId after_clamp(const report::CertifiedGraph& graph, TensorId tensor) const {
    const std::optional<NodeId> clamp = clamps_[tensor];
    return clamp ? graph.nodes[*clamp].outputs.front().tensor : tensor;
  }

 private:
  Table<TensorId, bounds::Interval> certified_;
  Table<TensorId, std::optional<NodeId>> clamps_;
};

struct GraphFacts {
  const report::CertifiedGraph& certified;
  const bounds::Proof& proved;
  const bounds::Evidence& attained;
  // What a node reads at that position.
  std::function<const bounds::ChannelIntervals&(NodeId, std::size_t)> input_of;
  // Both are null for a certificate alone.
  const whg1::LoadedGraph* model;
  const Wiring* wiring;
  // No decode reaches the nodes from here on, so only their constants can refute.
  NodeId first_not_run;

  bool can_run(NodeId id) const { return id < first_not_run; }
};

// The facts of a certificate that does not contradict itself, taken on trust.
class StatedFacts {
 public:
  explicit StatedFacts(const report::CertifiedGraph& graph);

  GraphFacts facts() const;

 private:
  const report::CertifiedGraph& graph_;
  bounds::Proof stated_;
  Table<NodeId, std::vector<bounds::ChannelIntervals>> inputs_;
  bounds::Evidence none_;
};

}  // namespace wai::audit
