// How two models' outputs differ on the same inputs.
#pragma once

#include "certifier/run/run.hpp"
#include "report/report.hpp"

namespace wai::certifier {

struct NamedRoles {
  const std::string& name;
  const std::vector<Role>& roles;
};

struct ComparedOutputs {
  std::optional<report::Samples> samples;  // nothing if either may not be run
  std::vector<std::string> notes;
};

// Each file is one run. Throws a Refusal for a file that the old model does not take.
ComparedOutputs compare_outputs(const NamedRoles& old, const NamedRoles& now,
                                std::span<const File> files, const std::optional<std::string>& role,
                                const whg1::Cost& limit);

}  // namespace wai::certifier
