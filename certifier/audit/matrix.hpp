// Which of several models run on which of several targets.
#pragma once

#include "certifier/analysis/input_range.hpp"
#include "certifier/target/target.hpp"
#include "report/report.hpp"

namespace wai::audit {

struct AuditedModel {
  std::string name;
  std::vector<report::Report> audits;  // one for each target
};

// In place of each audit of a model that cannot be read.
AuditedModel refused_model(const std::string& name, const Refusal& refusal, std::size_t targets);

// An audit as findings of a larger report: its headline, and then its own that are as bad.
std::vector<report::Finding> findings_of(const report::Report& audit, const std::string& target);

report::Report matrix_of(std::vector<AuditedModel> models, std::span<const Target> targets,
                         const InputRanges& ranges);

}  // namespace wai::audit
