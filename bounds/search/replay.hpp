// The only source of evidence: decodes run in the exact evaluator.
#pragma once

#include <set>

#include "bounds/search/evidence.hpp"
#include "bounds/tight/effort.hpp"

namespace wai::bounds {

// Within what `run` allows, so that it replays every witness without a flag.
constexpr whg1::Cost witness_cost_limit{
    .operations = 1'000'000'000, .peak_bytes = 1U << 29U, .output_elements = 1U << 24U};

// What to look for besides every intermediate, tensor and scalar.
struct Watch {
  std::set<Measure> terms{};
  std::multimap<std::pair<Measure, std::uint32_t>, Goal> wanted_sums{};  // by channel
  std::multimap<NodeId, WantedValues> wanted{};
  std::optional<Measure> only{};  // to keep nothing else
};

struct Replayed {
  Evidence evidence;
  bool refused = false;
  // Each value of Watch::only in the last decode, by channel and then by position.
  std::vector<Int128> values;
};

// The graph must meet acc64. It stops at the first refused decode, and when the time is up.
Replayed replay(const whg1::Graph& graph, const Trial& trial, const Watch& watch,
                const Effort& effort);

}  // namespace wai::bounds
