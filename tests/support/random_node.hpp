#pragma once

#include "tests/support/generator.hpp"
#include "whg1/builder.hpp"

namespace wai::test {

// Adds one node of that operator, with whatever inputs and scalars it needs. `plan` has the sizes
// of the tensors so far. The graph that results may well be refused.
void add_random_node(whg1::GraphBuilder& builder, const whg1::Plan& plan, whg1::Operator op,
                     Scale scale, Random& random);

}  // namespace wai::test
