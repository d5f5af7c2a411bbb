#pragma once

#include "report/report.hpp"

namespace wai::report {

// The bars of one chart. `anchor` starts the ids of its nodes.
std::string chart_html(const Chart& chart, std::string_view anchor);

// What the words of these charts mean.
std::string terms_html(std::span<const Chart> charts);

// Its nodes, each of which opens to its figures and its findings.
std::string nodes_html(const Chart& chart, std::string_view anchor,
                       const std::vector<Finding>& findings);

}  // namespace wai::report
