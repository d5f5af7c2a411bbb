#pragma once

#include "certifier/check/certificate/differences.hpp"
#include "report/verdict.hpp"

namespace wai::certifier {

// One sentence for a certificate that is wrong: what changed, and what came of it. `verdict` is
// that of `expected`.
std::optional<report::Finding> cause_of(const Differences& found, const json::Value& expected,
                                        const report::Verdict& verdict, const json::Value& actual);

}  // namespace wai::certifier
