#include "certifier/conformance/conformance.hpp"

#include "certifier/cli/cost_limit.hpp"
#include "certifier/cli/reporting.hpp"

namespace wai::cli {
namespace {

const Option skip_stage_option{"--skip-stage", "", "",
                               "Let the rest hold although stage vectors are not run"};
const Option corpus_root_option{
    "--root", "", "DIR", "Where an index's paths start (default: the parent of ops-conformance)"};

report::Outcome run_conformance(const Arguments& arguments) {
  const certifier::conformance::Options options{.skip_stage = arguments.has(skip_stage_option),
                                                .root = arguments.value(corpus_root_option),
                                                .limit = cost_limit(arguments)};
  certifier::ModelFiles files;
  return deliver(arguments, judge(arguments.operands, options, files), files);
}

}  // namespace

Command conformance_command() {
  return {"conformance",
          "Run the standard's conformance vectors",
          {"PATH", "A vector file, or a conformance folder", Operands::Count::at_least_one},
          {skip_stage_option, corpus_root_option, format_option, output_option,
           max_operations_option, max_memory_option, max_output_option},
          {{"wai-certify conformance rescale.jsonl", "Run one file of vectors"},
           {"wai-certify conformance ops-conformance --skip-stage --format junit -o results.xml",
            "Judge a whole folder in CI"}},
          run_conformance};
}

}  // namespace wai::cli
