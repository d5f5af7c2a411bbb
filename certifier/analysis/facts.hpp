// All that a target's conditions may read of a graph. A model gives every fact. A certificate alone
// gives no parameters, no wiring and no values, and its stated intervals stand for the proved ones.
#pragma once

#include "bounds/search/evidence.hpp"
#include "bounds/tight/proof.hpp"
#include "report/certificate.hpp"

namespace wai::audit {

struct GraphFacts {
  const report::CertifiedGraph& certified;
  const bounds::Proof& proved;
  const bounds::Evidence& attained;
  // What a node reads first.
  std::function<const bounds::ChannelIntervals&(NodeId)> input_of;
  const whg1::LoadedGraph* model;  // null for a certificate alone
  // False if no decode can be made, so that only constants can refute.
  bool runnable;
};

// The facts of a certificate that does not contradict itself, taken on trust.
class StatedFacts {
 public:
  explicit StatedFacts(const report::CertifiedGraph& graph);

  GraphFacts facts() const;

 private:
  const report::CertifiedGraph& graph_;
  bounds::Proof stated_;
  Table<NodeId, bounds::ChannelIntervals> inputs_;
  bounds::Evidence none_;
};

}  // namespace wai::audit
