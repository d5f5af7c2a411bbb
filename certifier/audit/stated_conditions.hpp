// A target's conditions as far as a certificate's words decide them. It has no weights and no
// wiring.
#pragma once

#include "certifier/audit/settle.hpp"
#include "certifier/check/certificate/stated.hpp"

namespace wai::audit {

Judgements judge_stated(const certifier::StatedGraph& graph, const Target& target);

}  // namespace wai::audit
