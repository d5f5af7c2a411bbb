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

// Whether two policies do the same to every result within the proved interval.
bool act_alike(const whg1::TensorDecl& old, const whg1::TensorDecl& now,
               const bounds::NodeProof& proof);

// Nothing unless `fitted` is the original graph with only its policies changed. If each change is
// harmless, both graphs compute the same tensors and refuse the same decodes.
std::optional<std::vector<report::Change>> policy_changes(const GraphFacts& original,
                                                          const certifier::Role& fitted);

// One that is not harmless fails, unless changes are allowed.
report::Finding judge_change(const report::Change& change, bool allows_change);

}  // namespace wai::audit
