// The findings for one model, one certificate, or the two together.
#pragma once

#include "certifier/check/pairing.hpp"

namespace wai::certifier {

// Never empty. Safe to call for several pairs at once.
std::vector<report::Finding> judge(const Pair& pair, const CheckOptions& options,
                                   Examiner& examiner);

report::Finding finding_of(const Refusal& refusal, const report::Rule& rule);

}  // namespace wai::certifier
