#include "certifier/conformance/conformance.hpp"

#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

const Option skip_stage_option{"--skip-stage", "",
                               "Do not run stage vectors, and let the rest hold without them"};
const Option write_option{"--write", "DIR",
                          "Also write the vectors with computed answers, and the index's role "
                          "graphs, to this new or empty folder"};

report::Outcome run_conformance(const Arguments& arguments, certifier::Files& files) {
  const certifier::conformance::Options options{.skip_stage = arguments.has(skip_stage_option),
                                                .root = arguments.given(root_option),
                                                .limit = cost_limit(arguments),
                                                .write_to = arguments.given(write_option)};
  if (options.write_to) require_new_or_empty(*options.write_to, write_option);

  return deliver(judge(arguments.operands, options, files), arguments, files);
}

}  // namespace

Command conformance_command() {
  return {"conformance",
          "Run the standard's conformance vectors",
          {"PATH", "A vector file, or a conformance folder", Operands::Count::at_least_one},
          {write_option, skip_stage_option, root_option, format_option(), output_option,
           max_operations_option, max_memory_option, max_output_option},
          {{"wai-certify conformance rescale.jsonl", "Run one file of vectors"},
           {"wai-certify conformance ops-conformance --format junit -o results.xml",
            "Judge a whole folder in CI"},
           {"wai-certify conformance new.jsonl --write answered",
            "Fill in the answers of new vectors"}},
          run_conformance};
}

}  // namespace wai::cli
