// Judges a graph again and again, proving and searching only for what is still open.
#pragma once

#include "certifier/audit/judged_nodes.hpp"

namespace wai::audit {

// `elsewhere` is the outcome of the model's other graphs so far. Throws a Bug if one round refutes
// what another has proved.
Judgements judge_in_rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort,
                           Outcome elsewhere = Outcome::holds);

}  // namespace wai::audit
