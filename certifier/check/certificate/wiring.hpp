// What a lowering (§13) fixes of a certificate, whatever the set holds.
#pragma once

#include "certifier/check/certificate/relations.hpp"

namespace wai::certifier {

struct FixedNode {
  FixedParameters parameters{};
  whg1::Policy policy = whg1::Policy::derived;
  // A concat reads every tensor before it, and any other node the newest.
};

// The roles of any lowering but whg1/1, in order.
std::vector<std::string_view> roles_of(std::string_view lowering, std::string_view capability);

// One entry for each node. Throws a Refusal, whose place is a pointer from the graph, if the
// lowering cannot give this graph.
Table<NodeId, FixedNode> wiring_of(std::string_view lowering, const StatedGraph& graph);

}  // namespace wai::certifier
