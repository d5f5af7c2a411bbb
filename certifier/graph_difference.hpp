#pragma once

#include "whg1/graph.hpp"

namespace wai::certifier {

struct GraphDifference {
  std::optional<NodeId> node{};
  std::string place{};  // "node 3 (conv)", "tensor 2", "the header"
  std::string field{};  // "weights[17]"
  std::string expected{};
  std::string actual{};
};

// The first node and field that differ or, if all nodes agree, the first field of the tables.
std::optional<GraphDifference> first_difference(const whg1::Graph& expected,
                                                const whg1::Graph& actual);

}  // namespace wai::certifier
