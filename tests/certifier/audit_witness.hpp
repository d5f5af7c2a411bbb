// Whether a witness shows what it says.
#pragma once

#include "certifier/conditions/objection.hpp"

namespace wai::test {

// Runs its decodes again, and requires that the value is one that they compute.
void require_replays(const whg1::Graph& graph, NodeId node, const audit::Shown& shown);

}  // namespace wai::test
