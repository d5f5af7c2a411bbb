#include "certifier/explain/explain.hpp"

#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

const Option node_option{"--node", "[ROLE:]N", "Show why that one node has its width"};
const Option tight_option{
    "--tight", "", "Also prove tighter intervals, and search for inputs that come near them"};

report::Report explained(const Arguments& arguments, certifier::Files& files) {
  const bool tight = arguments.has(tight_option);
  const audit::Settings settings = timed_settings(arguments);
  const std::optional<std::string> node = arguments.given(node_option);
  const auto choice = node ? std::optional(explain::parse_node_choice(*node)) : std::nullopt;
  const certifier::NamedFile file = read_named_file(arguments.operands.front(), files);
  try {
    if (file.content.kind() != certifier::FileKind::certificate) {
      const certifier::OpenedSet opened = open_named_set(file, arguments, files);
      return explain_model(certifier::Model(opened.set), opened.claimed_digest(),
                           arguments.values(leave_out_option), choice,
                           tight ? std::optional(settings) : std::nullopt);
    }
    if (tight) throw Refusal("it is a certificate, and --tight needs the weights; name the model");
    return explain_certificate(file.content, choice);
  } catch (const Refusal& refusal) {
    throw refusal.in_file(file.content.name);
  }
}

report::Outcome run_explain(const Arguments& arguments, certifier::Files& files) {
  const report::Report report = explained(arguments, files);
  return deliver(report, arguments, files);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Show each node's bits against both profiles, and where they come from",
          {"MODEL",
           "A .tflite or .onnx file, a WHG1 file, a set.json, a folder that holds one, or a "
           "certificate"},
          {node_option, tight_option, input_range_option, time_limit_option, seed_option,
           format_option(ReportKind::document), output_option, leave_out_option, capability_option,
           root_option},
          {{"wai-certify explain set.json", "List every intermediate's width"},
           {"wai-certify explain set.json --node 6", "See why node 6 has its width"},
           {"wai-certify explain set.json --tight --format html -o bits.html",
            "Chart what is attained, proved and certified"}},
          run_explain,
          {{time_limit_option.name, Dependency::Kind::needs, tight_option.name},
           {input_range_option.name, Dependency::Kind::needs, tight_option.name},
           {seed_option.name, Dependency::Kind::needs, tight_option.name}}};
}

}  // namespace wai::cli
