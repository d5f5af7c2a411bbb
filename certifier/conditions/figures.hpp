// What a judgement has to show in a node's row and in the chart.
#pragma once

#include "certifier/conditions/judgement.hpp"

namespace wai::audit {

// Holds, and keeps the figure if only a target limits that quantity.
Judgement met_within(const Quantity& what, const Limit& limit, const Interval& proved);

// Adds the judgement's own figures to a node that has its limits, and the cause that no width
// shows.
void add_judged_figures(report::NodeFigures& node, const Judgement& judgement,
                        const GraphFacts& facts);

}  // namespace wai::audit
