#pragma once

#include "bounds/pass.hpp"
#include "report/report.hpp"

namespace wai::explain {

// Why a node has its certified width: its inputs, the channel that sets the bound, the rule's
// arithmetic for that channel, and the chain of nodes through which the width grew.
std::vector<report::Section> why(const whg1::LoadedGraph& loaded,
                                 const bounds::GraphBounds& certified, NodeId id);

}  // namespace wai::explain
