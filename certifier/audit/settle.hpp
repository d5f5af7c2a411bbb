// Judges a graph again and again, proving and searching only for what is still open.
#pragma once

#include "certifier/audit/analysis.hpp"

namespace wai::audit {

using Judgements = Table<NodeId, Judgement>;

Judgements settle(Analysis& analysis, const Target& target, const bounds::Effort& effort);

}  // namespace wai::audit
