#include "certifier/check/check.hpp"

#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

const Option set_option{"--set", "MODEL", "The model of the certificate that PATH names"};
const Option no_model_option{
    "--no-model", "",
    "Let a certificate that is named as a PATH hold with no model, if it is "
    "consistent with itself"};

const Option exclude_option{
    .name = "--exclude",
    .value = "GLOB",
    .help = "Leave files and folders with this name or path out of the search",
    .use = Option::Use::repeatable};
const Option update_option{
    "--update", "",
    "First rewrite stale certificates, claims and role graphs, and write missing "
    "certificates"};

const Option policy_option{"--policy", "FILE",
                           "The policy to use, in place of the nearest wai-certify.json"};
const Option no_policy_option{"--no-policy", "", "Use no policy"};
const Option base_option{"--base", "REV",
                         "Also compare with this revision of the Git repository, and fail if a "
                         "model has lost a profile"};
const Option staged_option{"--staged", "", "Judge only what the next Git commit would hold"};

report::Outcome run_check(const Arguments& arguments, certifier::Files& files) {
  const certifier::CheckOptions options{
      .paths = {arguments.operands.begin(), arguments.operands.end()},
      .model = arguments.given(set_option),
      .no_model = arguments.has(no_model_option),
      .required = required_profile(arguments),
      .root = arguments.given(root_option),
      .excluded = arguments.values(exclude_option),
      .left_out = arguments.values(leave_out_option),
      .capability = arguments.given(capability_option),
      .listing = chosen_listing(arguments),
      .update = arguments.has(update_option),
      .policy = arguments.given(policy_option),
      .no_policy = arguments.has(no_policy_option),
      .base = arguments.given(base_option),
      .staged = arguments.has(staged_option),
      .audit_settings = settings_of_each_audit(arguments)};
  if (options.update) refuse_in_ci("--update");
  const report::Report report = certifier::check(options, files);
  return deliver(report, arguments, files);
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Verify committed certificates against their models",
      {"PATH", "A certificate, a model, an index, or a folder to search for all three",
       Operands::Count::at_least_one},
      {set_option, no_model_option, require_option, root_option, exclude_option, update_option,
       base_option, policy_option, no_policy_option, staged_option, leave_out_option,
       capability_option, listing_option, time_limit_option, seed_option, format_option(),
       output_option},
      {{"wai-certify check .", "Verify every model and certificate of a repository"},
       {"wai-certify check . --base origin/main", "Also see what a pull request changed"},
       {"wai-certify check models --update", "Bring the certificates up to date after a change"},
       {"wai-certify check vendor.cert.json --no-model --require acc32",
        "Verify all that follows from a certificate alone"}},
      run_check,
      {{set_option.name, Dependency::Kind::excludes, no_model_option.name},
       {policy_option.name, Dependency::Kind::excludes, no_policy_option.name}}};
}

}  // namespace wai::cli
