// check/ is the gate; start at check.cpp. find/ lists the models and certificates below some paths
// and pairs them. judge.cpp gives each pair its findings, remedies.cpp the commands that mend them,
// and update.cpp does what --update asks. policy.hpp reads what a repository requires, which
// requirements.cpp judges. base.hpp compares with an earlier revision, and init.cpp starts a gate.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/analysis/analysis.hpp"
#include "certifier/model/omissions.hpp"
#include "certifier/set/set.hpp"
#include "certifier/system/files.hpp"
#include "report/report.hpp"

namespace wai::certifier {

struct CheckOptions {
  std::vector<Path> paths{};
  std::optional<Path> model{};  // --set
  bool no_model = false;
  bounds::Profile required = bounds::Profile::acc64;
  std::optional<Path> root{};
  std::vector<std::string> excluded{};
  LeftOutTypes left_out{};
  std::optional<std::string> capability{};  // of each model that does not say its own
  Listing listing = Listing::space;         // where neither a claim nor a certificate decides it
  bool update = false;
  std::optional<Path> policy{};  // in place of the nearest
  bool no_policy = false;
  std::optional<std::string> base{};  // a revision
  bool staged = false;
  std::function<audit::Settings()> audit_settings{};  // of each audit that a policy asks for
};

// Throws a Refusal only for options that cannot be met.
report::Report check(const CheckOptions& options, Files& files);

// For the one folder in `options.paths`. It replaces no certificate and no policy.
report::Report init(const CheckOptions& options, Files& files);

}  // namespace wai::certifier
