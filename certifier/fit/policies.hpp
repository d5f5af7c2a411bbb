// The search for policies with which a graph meets a goal.
#pragma once

#include "certifier/fit/draft.hpp"
#include "certifier/fit/sample_ranges.hpp"

namespace wai::fit {

struct Repair {
  whg1::Graph graph;
  std::vector<Obstacle> obstacles;  // that are left
  std::size_t saturating = 0;       // policies that it adds or narrows
  bool is_finished = true;          // false if the time ran out at an obstacle
};

// With `samples`, which may hold none, a policy may cut real values where no harmless one will do.
Repair choose_policies(const audit::GraphFacts& original, const Goal& goal,
                       const SampleRanges* samples, const bounds::Effort& effort);

}  // namespace wai::fit
