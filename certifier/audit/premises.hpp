// What the nodes that hold rest on: modes, roundings and rewrites.
#pragma once

#include "certifier/audit/rounds.hpp"

namespace wai::audit {

// A sentence for each mode and rounding, which names its nodes.
std::vector<std::string> modes_used(const Judgements& judgements,
                                    const report::CertifiedGraph& graph, const Target& target);

// A finding for each rewrite, which holds and names its nodes.
std::vector<report::Finding> rewrites_used(const Judgements& judgements,
                                           const report::CertifiedGraph& graph);

}  // namespace wai::audit
