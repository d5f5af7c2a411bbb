// Judges a graph again and again, proving and searching only for what is still open.
#pragma once

#include "certifier/analysis/analysis.hpp"
#include "certifier/conditions/judgement.hpp"

namespace wai::audit {

using Judgements = Table<NodeId, Judgement>;

// Throws a Bug if one round refutes what another has proved.
Judgements judge_in_rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort);

}  // namespace wai::audit
