#include "certifier/check/check.hpp"
#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

report::Outcome run_init(const Arguments& arguments, certifier::Files& files) {
  refuse_in_ci("init");
  const certifier::CheckOptions options{
      .paths = {arguments.operands.empty() ? "." : arguments.operands.front()},
      .root = arguments.given(root_option),
      .audit_settings = settings_of_each_audit(arguments)};
  return deliver(certifier::init(options, files), arguments, files);
}

}  // namespace

Command init_command() {
  return {"init",
          "Start a repository's gate: write its certificates, policy and .gitattributes",
          {"DIR", "The folder to search for models; by default the working folder",
           Operands::Count::at_most_one},
          {root_option, format_option(ReportKind::document), output_option},
          {{"wai-certify init", "Hold each model to the best profile that it meets today"}},
          run_init};
}

}  // namespace wai::cli
