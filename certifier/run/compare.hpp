// How two models' outputs differ on the same inputs.
#pragma once

#include "certifier/run/run.hpp"
#include "report/report.hpp"

namespace wai::certifier {

struct NamedRoles {
  const std::string& name;
  const std::vector<Role>& roles;
};

struct SampleFiles {
  std::vector<File> files{};  // each is one run
  std::optional<std::string> role{};
  whg1::Cost limit = whg1::default_cost_limit;
};

struct ComparedOutputs {
  std::optional<report::Samples> samples;  // nothing if either may not be run
  std::vector<std::string> notes;
};

// Throws a Refusal for a file that the old model does not take.
ComparedOutputs compare_outputs(const NamedRoles& old, const NamedRoles& now,
                                const SampleFiles& given);

}  // namespace wai::certifier
