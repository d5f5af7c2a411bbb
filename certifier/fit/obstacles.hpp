// Why no repair was found: a constant, an input that shows that there is none, or a doubt.
#pragma once

#include "certifier/fit/draft.hpp"

namespace wai::fit {

constexpr report::Rule no_repair_rule{"no-repair", "no change was found that meets the goal"};

struct Reasons {
  std::vector<report::Finding> findings{};
  bool blames_constant = false;  // so allowing a change would not help
};

struct Stuck {
  const std::string& graph;
  const Goal& goal;
  std::span<const Obstacle> obstacles;
  bool allows_change;
};

// It proves and searches further, as an audit does. No finding holds, and none has a file.
Reasons reasons_for(const Stuck& stuck, audit::Analysis& analysis, audit::Witnesses& witnesses,
                    const bounds::Effort& effort);

}  // namespace wai::fit
