#include "certifier/conformance/conformance.hpp"

#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

const Option skip_stage_option{"--skip-stage", "",
                               "Let the rest hold although stage vectors are not run"};

report::Outcome run_conformance(const Arguments& arguments, certifier::Files& files) {
  const certifier::conformance::Options options{.skip_stage = arguments.has(skip_stage_option),
                                                .root = arguments.given(root_option),
                                                .limit = cost_limit(arguments)};

  return deliver(judge(arguments.operands, options, files), arguments, files);
}

}  // namespace

Command conformance_command() {
  return {"conformance",
          "Run the standard's conformance vectors",
          {"PATH", "A vector file, or a conformance folder", Operands::Count::at_least_one},
          {skip_stage_option, root_option, format_option(), output_option, max_operations_option,
           max_memory_option, max_output_option},
          {{"wai-certify conformance rescale.jsonl", "Run one file of vectors"},
           {"wai-certify conformance ops-conformance --skip-stage --format junit -o results.xml",
            "Judge a whole folder in CI"}},
          run_conformance};
}

}  // namespace wai::cli
