// Every condition of a target on one node.
#pragma once

#include "certifier/audit/node_case.hpp"

namespace wai::audit {

// The graph's inputs and scalars are judged with its first node.
Judgement judge_node(const NodeCase& node);

// Whether the target lists the operator, or need not.
Judgement judge_operator(const Target& target, const whg1::Operator& op);

// Whether the target's "tensor" range applies to this intermediate.
bool is_tensor_wide(whg1::Key key);

}  // namespace wai::audit
