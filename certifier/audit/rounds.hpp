// Judges a graph again and again, proving and searching only for what is still open.
#pragma once

#include "certifier/analysis/analysis.hpp"
#include "certifier/conditions/judgement.hpp"

namespace wai::audit {

using Judgements = Table<NodeId, Judgement>;

// `elsewhere` is the outcome of the model's other graphs so far. Some node may be left unjudged,
// but only if another says why the graph does not hold. Throws a Bug if one round refutes what
// another has proved.
Judgements judge_in_rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort,
                           Outcome elsewhere = Outcome::holds);

}  // namespace wai::audit
