// The only source of evidence: decodes, or fields of them, run in the plain evaluator.
#pragma once

#include <set>

#include "bounds/search/evidence.hpp"
#include "bounds/tight/effort.hpp"

namespace wai::bounds {

// The nodes from `first` up to, but without, `end`.
struct Stretch {
  NodeId first{};
  NodeId end{~0U};

  bool holds(NodeId id) const { return first <= id && id < end; }
  bool operator==(const Stretch&) const = default;
};

// What to look for.
struct Watch {
  // Every intermediate and tensor of these. The graph's inputs and scalars go with the first node.
  Stretch nodes{};
  std::set<TensorId> tensors{};
  std::set<Measure> terms{};
  // Past so many terms, a node is watched only at fewer positions, about the middle.
  std::size_t terms_per_node = ~std::size_t{0};
  std::multimap<std::pair<Measure, std::uint32_t>, const Goal*> wanted_sums{};  // by channel
  std::multimap<NodeId, const WantedValues*> wanted{};
};

// One request, to be decoded so many times on a fresh state. The graph must meet acc64.
struct Decodes {
  const whg1::Graph& graph;
  const Makers& makers;
  const Geometry& geometry;
  const whg1::Request& request;
  std::size_t count = 1;
};

// Both stop at the first refused decode, and when the time is up.

struct Replayed {
  Evidence evidence;
  bool refused = false;
};

Replayed replay(const Decodes& decodes, const Watch& watch, const Effort& effort);

// What steers a search. Other nodes than the measure's run in the fast evaluator, so it is no
// evidence.
struct Probed {
  std::optional<Interval> reached;
  bool refused = false;
  std::vector<Int128> values;  // of an intermediate in the last decode, by position
};

Probed probe(const Decodes& decodes, const Measure& measure, std::uint32_t channel,
             const Effort& effort);

}  // namespace wai::bounds
