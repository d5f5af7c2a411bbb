// A plain simulation of a target, on every value that a graph really computes and with every
// rewrite. It shares nothing with the audit but the parsed target and the certificate.
#pragma once

#include "certifier/target/target.hpp"
#include "report/certificate.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::test {

enum class Question : std::uint8_t {
  // Whichever way ties go, and with some offset: a proof's wider interval may need a larger one.
  proof,
  // If each tie goes the right way, and with the offset that the real activations need.
  refutation,
};

// Whether a node gives the model's results within the target's limits.
using Simulation = std::function<bool(NodeId, Question, bool with_rewrites)>;

// For a sized graph with one input, and a target that states all that it needs.
Simulation simulate(const whg1::LoadedGraph& loaded, const report::CertifiedGraph& certified,
                    const audit::Target& target);

}  // namespace wai::test
