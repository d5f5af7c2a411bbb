// What explains a board's results. A cause reproduces every value that the board gave.
#pragma once

#include "certifier/kit/results.hpp"

namespace wai::kit {

// A slip of the test harness, as findings. The results differ.
std::vector<report::Finding> slips_in(const Results& results, const Simulator& simulator);

struct Causes {
  std::vector<report::Finding> findings{};
  bool is_complete = true;  // false if the time ran out
};

// Tries each fault in every node, and in each of `nodes` alone.
Causes causes_of(const Results& results, const Simulator& simulator, std::span<const NodeId> nodes,
                 const bounds::Effort& effort);

// The first fault of this node alone that gives its dumped outputs in that decode, in words.
std::optional<std::string> fault_behind(NodeId node, const TestedSequence& sequence,
                                        std::size_t decode, const Results& results,
                                        const Simulator& simulator, const bounds::Effort& effort);

}  // namespace wai::kit
