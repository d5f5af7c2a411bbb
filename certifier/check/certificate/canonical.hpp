#pragma once

#include "certifier/json/document.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// Says how the file departs from canonical JSON, whatever its content is.
std::optional<report::Finding> layout_fault(const json::Document& document);

}  // namespace wai::certifier
