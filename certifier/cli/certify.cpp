#include <fmt/core.h>

#include <set>

#include "certifier/claims.hpp"
#include "certifier/cli/common.hpp"
#include "certifier/files/write.hpp"
#include "certifier/repeats.hpp"
#include "report/printable.hpp"

namespace wai::cli {
namespace {

using bounds::Profile;
using certifier::Certified;
using report::Outcome;

const Option emit_option{"--emit-graphs", "", "DIR",
                         "Also write each lowered graph, as DIR/<set_sha256>/<role>.whg1"};
const Option quiet_option{"--quiet", "-q", "", "Print no summary"};

void emit_graphs(const certifier::Path& folder, const Certified& certified,
                 const certifier::ModelFiles& files) {
  const auto path_of = [&](const certifier::Role& role) {
    return certifier::role_graph_path(certified.set_digest, role.name);
  };
  check_repeats_to_write(certified.roles);
  std::set<certifier::Path> paths;
  for (const certifier::Role& role : certified.roles) {
    certifier::check_stays_inside(folder, path_of(role));
    if (!paths.insert(certifier::Path(path_of(role)).lexically_normal()).second) {
      throw Refusal(fmt::format("two roles would both be written as {}", path_of(role)))
          .in_file(folder.string());
    }
  }
  for (const certifier::Role& role : certified.roles)
    certifier::write_inside(folder, path_of(role), role.bytes, files);
}

void print_verdict(const certifier::Set& set, const Certified& certified) {
  const report::Verdict& verdict = certified.certificate.verdict;
  print_message(fmt::format("{}: {}, {}, {}", set.file, set.lowering,
                            report::counted(certified.roles.size(), "graph"),
                            report::counted(verdict.nodes(), "node")));
  for (const Profile profile : {Profile::acc64, Profile::acc32}) {
    const auto& failure = verdict.first_failure(profile);
    print_message(fmt::format("  {}: {}", name_of(profile),
                              failure ? "not met at " + describe(*failure) : "met"));
  }
  if (const auto& widest = verdict.widest_accumulator()) {
    print_message(fmt::format("  widest accumulator: {} bits ({} of graph {}, node {})",
                              widest->bits.value, widest->key, widest->graph, widest->node.value));
  }
  if (const auto& wide = verdict.saturated_past_32_bits(); wide && verdict.meets(Profile::acc32)) {
    print_message(fmt::format(
        "warning: the saturate policy of graph {}, node {} lets its output leave 32 bits (it needs "
        "{}). The "
        "standard tests a result only before its policy, so the certificate still says acc32",
        wide->graph, wide->node.value, wide->bits.value));
  }
}

// `model` is the model as a command line names it.
void print_failure(const report::Failure& failure, Profile required, const std::string& model) {
  print_message(fmt::format("fails: {} is required and not met", name_of(required)));
  print_message(fmt::format(
      "  to see why: wai-certify explain {}{}", model,
      failure.where == "node"
          ? " --node " + report::shell_word(fmt::format("{}:{}", failure.graph, failure.index))
          : ""));
  print_message(
      fmt::format("  to learn whether an input really overflows: wai-certify audit {} --target {}",
                  model, name_of(required)));
}

void print_claims(const std::vector<report::Finding>& claims, const std::string& model) {
  bool stale = false;
  for (const report::Finding& claim : claims) {
    const bool holds = claim.outcome == Outcome::holds;
    print_message((holds ? "  " : "fails: ") + claim.message);
    stale = stale || !holds;
  }
  if (stale)
    print_message(fmt::format("  if the change is meant: wai-certify check {} --update", model));
}

Outcome run_certify(const Arguments& arguments) {
  certifier::ModelFiles files;
  const auto capability = arguments.value(capability_option);
  const certifier::Model model =
      open_model(read_named_file(arguments.operands.front(), files), capability, files);
  const Certified certified =
      certify(model.set, chosen_listing(arguments), model.manifest.claimed_digest);
  const std::vector<report::Finding> claims = judge_claims(model, certified);

  if (const auto folder = arguments.value(emit_option)) emit_graphs(*folder, certified, files);
  write_output(arguments, certified.certificate.text, files);
  if (output_is_terminal(arguments)) certifier::write_standard_output("\n");

  const Profile required =
      std::min(required_profile(arguments), model.manifest.required.value_or(Profile::acc64));
  const auto& failure = certified.certificate.verdict.first_failure(required);
  if (!arguments.has(quiet_option)) {
    const std::string named = model_words(arguments);
    print_verdict(model.set, certified);
    print_claims(claims, named);
    if (failure) print_failure(*failure, required, named);
  }
  const bool claims_hold = std::ranges::all_of(
      claims, [](const auto& claim) { return claim.outcome == Outcome::holds; });
  return claims_hold && !failure ? Outcome::holds : Outcome::fails;
}

}  // namespace

Command certify_command() {
  return {
      "certify",
      "Write a model's canonical wai-ops/1 certificate",
      {"MODEL", model_help},
      {output_option, require_option, emit_option, listing_option, capability_option, quiet_option},
      {{"wai-certify set.json -o cert.json", "Certify a parameter set"},
       {"wai-certify decoder.whg1 --require acc32 > decoder.cert.json",
        "Certify a graph, and exit 1 unless it fits 32-bit accumulators"},
       {"wai-certify model.wam --capability wai.audio.example",
        "Certify the lone member of a set"}},
      run_certify};
}

}  // namespace wai::cli
