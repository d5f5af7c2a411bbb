// One vector. It has a graph (§14.1), or else a stage operator (§5E).
#pragma once

#include "certifier/conformance/canonical.hpp"
#include "report/report.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier::conformance {

// Each computes the vector's answers, sets them in the line, and adds a finding for each that the
// vector lacks or has wrong. Each throws a Refusal if the inputs are malformed, or past the limit.

void judge_graph_vector(VectorLine& line, Bytes graph, const whg1::Cost& limit,
                        std::vector<report::Finding>& differences);
void judge_stage_vector(VectorLine& line, const whg1::Cost& limit,
                        std::vector<report::Finding>& differences);

}  // namespace wai::certifier::conformance
