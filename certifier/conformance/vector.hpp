// One conformance vector (§14.1).
#pragma once

#include "certifier/json/document.hpp"
#include "report/report.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier::conformance {

// Each throws a Refusal for a vector that is malformed, or a decode past the limit.

std::vector<std::uint8_t> graph_of(const json::Value& vector);

// Adds a finding for each way in which the vector differs from what its graph does. In a finding,
// `expected` is what the vector says.
void judge_vector(const json::Value& vector, Bytes graph, const whg1::Cost& limit,
                  std::vector<report::Finding>& differences);

}  // namespace wai::certifier::conformance
