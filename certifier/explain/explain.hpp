// explain/ shows where a model's bits go, and touches no file. Start at explain.cpp. outline.cpp
// lists the shapes, table.cpp every width, and why.cpp and arithmetic.hpp work out that of one
// node.
#pragma once

#include "certifier/analysis/analysis.hpp"
#include "certifier/model/model.hpp"
#include "certifier/model/omissions.hpp"
#include "report/report.hpp"

namespace wai::explain {

struct NodeChoice {
  std::optional<std::string> role;
  NodeId node;
};

// "[ROLE:]N". Throws a Refusal.
NodeChoice parse_node_choice(std::string_view text);

// Each throws a Refusal. With `tight`, it also proves tighter intervals and searches for inputs.
report::Report explain_model(const certifier::Model& model, std::string_view claimed_digest,
                             const certifier::LeftOutTypes& left_out,
                             const std::optional<NodeChoice>& choice,
                             const std::optional<audit::Settings>& tight);
report::Report explain_certificate(const certifier::File& file,
                                   const std::optional<NodeChoice>& choice);

// The shape and range of each input, and of these nodes' outputs, with their numbers of weights.
std::vector<report::Section> outline_of(const certifier::Role& role,
                                        const whg1::LoadedGraph& loaded,
                                        const bounds::GraphBounds& certified,
                                        const std::set<NodeId>& nodes);

// Each intermediate's bits against both profiles, with the widest marked. A lone node shows its
// intervals too.
report::Section table_of(const report::Chart& chart);

// Why a node has its certified width: its inputs, the channel that sets the bound, the rule's
// arithmetic for that channel, and the chain of nodes through which the width grew.
std::vector<report::Section> why(const whg1::LoadedGraph& loaded,
                                 const bounds::GraphBounds& certified, NodeId id);

}  // namespace wai::explain
