// The three views of one graph: what is certified, what is proved, and what is attained.
#pragma once

#include "certifier/audit/node_case.hpp"

namespace wai::audit {

struct Settings {
  std::uint64_t seed = 1;
  bounds::Effort effort{};
  // Scales the counted work of proofs and searches.
  double share = 1;
};

// For one of a set's graphs. Two graphs get twice the work of one, and more get no more.
inline Settings shared_among(Settings settings, std::size_t graphs) {
  settings.share *= std::min(1.0, 2 / static_cast<double>(graphs));
  return settings;
}

class Analysis {
 public:
  // Proves one interval for each channel. Throws a Refusal if the bounds pass refuses the graph.
  Analysis(const whg1::LoadedGraph& loaded, const Settings& settings);

  const bounds::GraphBounds& certified() const { return certified_; }
  const bounds::Proof& proof() const { return proof_; }
  // Throws a Bug if a real value lies outside a proved interval.
  Knowledge knowledge();

  // `share` is of the work that the settings allow to that stage.

  // Linear bounds for these nodes and for all that feeds them.
  void tighten(const std::set<NodeId>& nodes, double share);
  void probe(std::span<const bounds::Quest> quests, std::size_t count);
  void pursue(std::span<const bounds::Quest> quests, std::size_t breadth, double share);
  // Looks for the widest accumulator, or other intermediate, of each of these nodes.
  void stretch(const std::set<NodeId>& nodes, double share);

  // Clauses on where a cap, or the graph itself, cut the work short.
  std::vector<std::string> caveats() const;

 private:
  const whg1::LoadedGraph& loaded_;
  const Settings& settings_;
  bounds::GraphBounds certified_;
  bounds::Proof proof_;
  std::optional<bounds::Search> search_;  // only for a graph that may be run
  bounds::Evidence no_evidence_;
};

}  // namespace wai::audit
