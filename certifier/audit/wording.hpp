// The one place that makes sentences of an objection. Nothing reads them back.
#pragma once

#include "certifier/conditions/objection.hpp"

namespace wai::audit {

// "mode 1 (z8 × s8 → s32)"
std::string mode_text(const Target& target, std::size_t mode);

// For the objections to one node.
struct Wording {
  const Target& target;
  const report::NodeFigures& node;
  report::Outcome outcome;
  bool is_of_certificate;
  bool is_run;  // false if no decode reaches the node

  report::Finding finding_of(const Objection& objection) const;
  // For an objection on the narrowed target. `fits` if the node holds on the real one.
  report::Finding headroom_finding_of(const Objection& objection, bool fits) const;
  // "at node 2 (conv) a sum overflows the accumulator"
  std::string cause_for_headline(const Objection& objection) const;
};

}  // namespace wai::audit
