// The bounds pass a second time: term by term from the specification, in unbounded integers that
// are cut to 2^255 after each step. It shares nothing with bounds/.
#pragma once

#include <map>
#include <string>

#include "whg1/load.hpp"

namespace wai::test {

// Each intermediate, "result" and "out K" as "[lo, hi]", and "saturated" if the node is.
using NodeText = std::map<std::string, std::string>;

// For a graph that the pass does not refuse.
std::vector<NodeText> specified_bounds(const whg1::LoadedGraph& loaded);

}  // namespace wai::test
