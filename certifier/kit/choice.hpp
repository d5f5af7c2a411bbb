// Choosing the few vectors that expose the most faults. Work is counted and not timed, so a seed
// gives one kit.
#pragma once

#include "certifier/analysis/analysis.hpp"
#include "certifier/kit/simulator.hpp"

namespace wai::kit {

struct Wishes {
  std::size_t count = 32;  // the most decodes
  std::optional<whg1::Size> size{};
  audit::Settings settings{};
};

struct ChosenSequence {
  Sequence decodes;
  std::string purpose;
};

struct JudgedFault {
  enum class Status : std::uint8_t { exposed, harmless, left };

  Fault fault;
  Status status;
};

struct Choice {
  std::vector<ChosenSequence> sequences{};
  std::vector<JudgedFault> faults{};  // each in one node, by node
  bool is_hurried = false;            // by the time limit
};

// Throws a Refusal.
Choice choose_vectors(const Simulator& simulator, const report::CertifiedGraph& certified,
                      const Wishes& wishes);

}  // namespace wai::kit
