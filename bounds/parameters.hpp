#pragma once

#include "bounds/node_bounds.hpp"

namespace wai::bounds {

// The parameter conditions of acc32 (§7.2) that the operator breaks, in key order. `weights` is the
// range of its weights or gammas, where it has any.
std::vector<BrokenParameter> broken_parameters(const whg1::Operator& op,
                                               const std::optional<Range>& weights);

}  // namespace wai::bounds
