#pragma once

#include "report/report.hpp"

namespace wai::explain {

// Each intermediate's bits against both profiles, with the widest marked. A lone node shows its
// intervals too.
report::Section table_of(const report::Chart& chart);

}  // namespace wai::explain
