// A rule's arithmetic in words and numbers. The results quoted are the pass's own.
#pragma once

#include "bounds/node_bounds.hpp"

namespace wai::explain {

// One channel of one node, as the pass bounded it.
struct Worked {
  const whg1::LoadedGraph& loaded;
  const whg1::Node& node;
  std::span<const bounds::Interval> inputs;
  std::uint32_t channel = 0;
  bounds::Intermediates intermediates{};
  bounds::Interval result{};
};

std::vector<std::string> arithmetic_of(const Worked& worked);

}  // namespace wai::explain
