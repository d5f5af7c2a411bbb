// What an operator's rule (§8.3) forces on a node's intervals, whatever its parameters are.
#pragma once

#include "certifier/check/certificate/stated.hpp"

namespace wai::certifier {

// What a lowering fixes of one node's parameters.
struct FixedParameters {
  std::optional<Range> clamp{};
  std::optional<std::int64_t> multiplier{};
  std::optional<whg1::Rounding> rounding{};
  bool has_one_shift = false;
  bool lacks_pre_bias = false;
  bool lacks_post_bias = false;
};

struct BrokenRelation {
  std::optional<whg1::Key> key;  // or else the result
  std::string_view requirement;  // reads on from "<key> must "
};

// Both are for a node that is not saturated.

// The first relation among the node's own intervals that is broken.
std::optional<BrokenRelation> broken_within(const StatedNode& node, const FixedParameters& fixed);

// The first that is broken if the node reads these tensors. Ask broken_within() first.
std::optional<BrokenRelation> broken_by_inputs(const StatedNode& node, const FixedParameters& fixed,
                                               std::span<const bounds::Interval> inputs);

// How many tensors decide the node's bounds: 0, 1 or 2. Two suffice for a concat, one for each end.
std::size_t deciding_inputs(const whg1::Operator& op);

}  // namespace wai::certifier
