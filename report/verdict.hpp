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

// "to mend it without retraining: wai-certify fit MODEL -o fitted ...", for a model and a goal as a
// command line has them.
std::string advice_to_fit(std::string_view model, std::string_view goal);
// The same for a model that misses the profile. It is empty unless a policy might mend that.
std::string advice_to_fit(std::string_view model, const Verdict& verdict, bounds::Profile profile);

// The one test of a required profile.
Finding judge_profile(const Verdict& verdict, bounds::Profile required);

}  // namespace wai::report
