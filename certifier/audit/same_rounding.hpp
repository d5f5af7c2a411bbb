#pragma once

#include "certifier/audit/requant_conditions.hpp"

namespace wai::audit {

// Whether the two roundings give the same results after the policy, and by which rewrite.
Judgement judge_rounding(const NodeCase& node, const RequantChannel& channel,
                         const TwoRoundings& two);

}  // namespace wai::audit
