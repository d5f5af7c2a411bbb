// fit/ changes a model until it meets a goal, and touches no file. Start at fit.cpp. policies.hpp
// chooses saturate policies on a draft.hpp, guided by sample_ranges.hpp, and shifts.hpp moves the
// shifts of a model that can have none. obstacles.hpp says why that failed, and summary.hpp words
// the report. Nothing here is trusted: audit/fitted.hpp judges the bytes that come out.
#pragma once

#include "certifier/audit/fitted.hpp"
#include "certifier/run/compare.hpp"

namespace wai::fit {

struct Options {
  audit::Goal goal;
  std::string out = "out";  // OUT's name
  std::string command{};    // that would fit this model again
  bool allows_change = false;
  bool keeps_format = false;
  certifier::SampleFiles samples{};
  audit::Settings settings{};
  audit::Witnesses witnesses{};
};

// The files of a folder by name, or one file with no name.
using Output = std::vector<std::pair<std::string, certifier::SharedBlob>>;

struct Fitted {
  report::Report report;
  Output output{};  // empty unless the report holds
};

// Each throws a Refusal that names the file.

Fitted fit(const certifier::Model& model, Options options);

// Whether `out`, which is null if it is missing, is still what `fit` may make of the model. The
// goal is judged only if `needs_goal`.
report::Report check_fitted(const certifier::Model& model, const certifier::Model* out,
                            Options options, bool needs_goal);

}  // namespace wai::fit
