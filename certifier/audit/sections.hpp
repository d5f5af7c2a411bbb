// The parts of an audit's report that follow its findings.
#pragma once

#include "certifier/audit/node_case.hpp"

namespace wai::audit {

report::Section headroom_section(const report::Chart& chart);

report::Section rewrites_section(
    const std::map<Rewrite, std::vector<std::string>>& nodes_by_rewrite);

// Starts with what no audit checks, and goes on to what this target leaves out.
report::Section not_checked_section(const Target& target);

}  // namespace wai::audit
