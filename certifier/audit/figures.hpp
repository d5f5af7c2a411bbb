// The three figures of each node, for a report's tables and its chart.
#pragma once

#include "certifier/audit/node_case.hpp"

namespace wai::audit {

// Each intermediate, the result, and the output where a saturate policy moves it past the result.
report::NodeFigures certified_figures(NodeId id, const whg1::Operator& op,
                                      const bounds::NodeBounds& certified);

void add_tight_figures(report::NodeFigures& node, const Knowledge& knowledge);

// `load` is what the node puts into the accumulator of the mode that it was judged in.
void set_limits(report::NodeFigures& node, const Target& target,
                const std::optional<Load>& load = {});

}  // namespace wai::audit
