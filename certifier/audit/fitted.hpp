// The judge of what `fit` proposes. It is given bytes, so the search for them needs no trust.
#pragma once

#include "certifier/audit/audit.hpp"

namespace wai::audit {

namespace rules {
constexpr Rule harmless{"harmless", "a new policy provably changes no value"};
constexpr Rule changed{"changed", "a change to the model is not proved to keep its outputs"};
}  // namespace rules

struct Goal {
  Target target;
  // The target is a profile, and the standard's own bound has to meet it. Otherwise an audit does.
  bool is_standards = false;
};

// Its first finding is the verdict.
std::vector<report::Finding> judge_goal(const certifier::Model& fitted, const Goal& goal,
                                        Settings settings);

// What a node's output, or a state, is proved to be before its policy. Nothing if no proof holds.
std::optional<Interval> proved_result(const GraphFacts& facts, NodeId writer);
std::optional<Interval> proved_state(const GraphFacts& facts, const whg1::Input& input);

// Whether two policies do the same to all of these values.
bool act_alike(const whg1::TensorDecl& old, const whg1::TensorDecl& now,
               const std::optional<Interval>& values);

// Nothing unless `fitted` is the original graph with only its policies changed. If each change is
// harmless, both graphs compute the same tensors and refuse the same decodes.
std::optional<std::vector<report::Change>> policy_changes(const GraphFacts& original,
                                                          const certifier::Role& fitted);

// One that is not harmless fails, unless changes are allowed.
report::Finding judge_change(const report::Change& change, bool allows_change);

}  // namespace wai::audit
