// The headline and the notes of `fit`'s report, from its findings, changes and samples.
#pragma once

#include "certifier/fit/fit.hpp"

namespace wai::fit {

constexpr report::Rule stale_rule{"stale", "the fitted model is the original with other policies"};

// `out` is the fitted model, whose verdict is the first finding.
void summarise_written(const certifier::Model& model, const certifier::Model& out,
                       const Options& options, report::Report& report);
void summarise_unwritten(const certifier::Model& model, const Options& options,
                         bool blames_constant, report::Report& report);
void summarise_check(const certifier::Model& model, const Options& options, report::Report& report);

}  // namespace wai::fit
