// Where the proved intervals leave a fault room to change a value. A fault that has none provably
// changes no output, and otherwise the search aims there.
#pragma once

#include "bounds/search/measure.hpp"
#include "certifier/analysis/facts.hpp"
#include "certifier/kit/fault.hpp"

namespace wai::kit {

struct Risk {
  std::uint32_t channel = 0;
  bounds::Direction direction = bounds::Direction::up;  // in which to drive it
  bounds::Number bound{};                               // that is proved there
};

// The fault is in one node. It ends once it has found `most`. When the time is up, it assumes one.
std::vector<Risk> risks_of(const Fault& fault, const audit::GraphFacts& facts, std::size_t most,
                           const bounds::Effort& effort);

// For a fault that shows only at scattered values of rq.t.
std::optional<bounds::WantedValues> wanted_by(const Fault& fault, std::uint32_t channel,
                                              const whg1::ScalarValues& scalars,
                                              const audit::GraphFacts& facts);

}  // namespace wai::kit
