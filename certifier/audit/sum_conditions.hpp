// Whether a target can compute a conv or conv_transpose, after rewrites 5 and 6.
#pragma once

#include "certifier/audit/node_case.hpp"

namespace wai::audit {

// One mode must serve the whole node.
Judgement judge_convolution(const NodeCase& node, const bounds::Kernel& kernel);

// "an accumulator of 35 bits, or flushing every 29 terms into a wider one"
std::string accumulator_remedy(const Limit& limit, const Interval& sum, const Interval& term);

}  // namespace wai::audit
