#pragma once

#include "certifier/check/certificate/stated.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// What the graph rules, the tensor policies, the operators' rules and the lowering force on a
// certificate, and this one breaks. Each relation holds for every model, so none is a guess.
std::vector<report::Finding> broken_relations(const StatedCertificate& stated);

}  // namespace wai::certifier
