// The three figures of each node, for a report's tables and its chart.
#pragma once

#include "certifier/analysis/facts.hpp"
#include "certifier/target/target.hpp"
#include "report/chart.hpp"

namespace wai::audit {

// What a convolution puts into the accumulator of one mode, after any rewrite.
struct AccumulatorRange {
  Limit limit;
  bounds::Hull proved{};
  bounds::Hull attained{};
};

// Something that only a target limits.
report::Figure figure_against(report::Figure::Other what, const Limit& limit,
                              const Interval& proved);

// Each intermediate, the result, and the output where a saturate policy moves it past the result.
report::NodeFigures certified_figures(NodeId id, const report::CertifiedGraph& graph);

void add_tight_figures(report::NodeFigures& node, const GraphFacts& facts);

// `sums` is of the mode that the node was judged in.
void set_limits(report::NodeFigures& node, const Target& target,
                const std::optional<AccumulatorRange>& sums = {});

}  // namespace wai::audit
