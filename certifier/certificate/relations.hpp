// What an operator's rule (§8.3) forces on a node's intervals, whatever its parameters are.
#pragma once

#include "certifier/lower/fixed_nodes.hpp"

namespace wai::certifier {

struct BrokenRelation {
  std::optional<whg1::Key> key;  // or else the result
  std::string_view requirement;  // reads on from "<key> must "
};

// Both are for a node that is not saturated.

// The first relation among the node's own intervals that is broken.
std::optional<BrokenRelation> broken_within(const bounds::NodeBounds& node,
                                            const FixedParameters& fixed);

// The first that is broken if the node reads these tensors. Ask broken_within() first.
std::optional<BrokenRelation> broken_by_inputs(const bounds::NodeBounds& node,
                                               const FixedParameters& fixed,
                                               std::span<const bounds::Interval> inputs);

// How many tensors decide the node's bounds: 0, 1 or 2. Two suffice for a concat, one for each end.
std::size_t deciding_inputs(const whg1::Operator& op);

}  // namespace wai::certifier
