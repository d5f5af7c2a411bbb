#include "certifier/explain/explain.hpp"

#include "certifier/cli/effort.hpp"
#include "certifier/cli/reporting.hpp"
#include "whg1/refusal.hpp"

namespace wai::cli {
namespace {

const Option node_option{"--node", "", "[ROLE:]N", "Show why that one node has its width"};
const Option tight_option{
    "--tight", "", "", "Also prove tighter intervals, and search for inputs that come near them"};

report::Report explained(const Arguments& arguments, certifier::ModelFiles& files) {
  const bool tight = arguments.has(tight_option);
  if (!tight && (arguments.has(time_limit_option) || arguments.has(seed_option)))
    throw Refusal("--time-limit and --seed go with --tight");
  const TimedWork work(arguments);
  const std::optional<std::string> node = arguments.value(node_option);
  const auto choice = node ? std::optional(explain::parse_node_choice(*node)) : std::nullopt;
  const certifier::NamedFile file = read_named_file(arguments.operands.front(), files);
  try {
    if (!file.is(certifier::JsonKind::certificate)) {
      return explain_model(open_model(file, arguments.value(capability_option), files), choice,
                           tight ? std::optional(work.settings()) : std::nullopt);
    }
    if (tight) throw Refusal("it is a certificate, and --tight needs the weights; name the model");
    return explain_certificate(file, choice);
  } catch (const Refusal& refusal) {
    throw refusal.in_file(file.name);
  }
}

report::Outcome run_explain(const Arguments& arguments) {
  certifier::ModelFiles files;
  const report::Report report = explained(arguments, files);
  return deliver(arguments, report, files);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Show each node's bits against both profiles, and where they come from",
          {"MODEL", "A set.json, a folder that holds one, a WHG1 file, or a certificate"},
          {node_option, tight_option, time_limit_option, seed_option, document_format_option,
           output_option, capability_option},
          {{"wai-certify explain set.json", "List every intermediate's width"},
           {"wai-certify explain set.json --node 6", "See why node 6 has its width"},
           {"wai-certify explain set.json --tight --format html -o bits.html",
            "Chart what is attained, proved and certified"}},
          run_explain};
}

}  // namespace wai::cli
