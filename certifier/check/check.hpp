// The gate: finds models and certificates, pairs them, and judges each.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/files/read.hpp"
#include "certifier/set.hpp"
#include "report/report.hpp"

namespace wai::certifier {

struct CheckOptions {
  std::vector<Path> paths{};
  std::optional<Path> model{};  // --set
  bool no_model = false;
  bounds::Profile required = bounds::Profile::acc64;
  std::optional<Path> root{};
  std::vector<std::string> excluded{};
  std::optional<std::string> capability{};  // of each model that does not say its own
  Listing listing = Listing::space;         // where neither a claim nor a certificate decides it
  bool update = false;
};

// Notes in `files` all that it examined. Throws a Refusal only for options that cannot be met.
report::Report check(const CheckOptions& options, ModelFiles& files);

}  // namespace wai::certifier
