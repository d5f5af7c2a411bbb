// A certificate's verdict as people read it.
#pragma once

#include "report/certificate.hpp"
#include "report/report.hpp"

namespace wai::report {

// "convT.acc needs 35 bits; 32 are allowed"
std::string describe(const bounds::Misfit& misfit);
// "graph synth, node 10 (conv_transpose): " and that.
std::string describe(const Failure& failure);

// "18 bits (convT.acc of graph synth, node 2)", or nothing if no node sums products.
std::optional<std::string> describe_widest_accumulator(const Certificate& certificate);

constexpr Rule profile_rule{"profile", "The model meets the required accumulator profile."};

// The one test of a required profile.
Finding judge_profile(const Verdict& verdict, bounds::Profile required);

}  // namespace wai::report
