#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/claims/claims.hpp"
#include "certifier/cli/options.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/model/model.hpp"
#include "report/printable.hpp"
#include "report/verdict.hpp"

namespace wai::cli {
namespace {

using bounds::Profile;
using report::Outcome;

const Option emit_option{"--emit-graphs", "DIR",
                         "Also write each lowered graph, as DIR/<set_sha256>/<role>.whg1"};
const Option quiet_option{.name = "--quiet", .help = "Print no summary", .short_name = "-q"};

void emit_graphs(const certifier::Path& folder, const certifier::Model& model,
                 std::string_view digest, certifier::Files& files) {
  check_repeats(model.roles, certifier::limits::repeated_bytes_written);
  std::map<certifier::Path, const certifier::Role*> roles;
  for (const certifier::Role& role : model.roles) {
    const certifier::Path path = certifier::role_graph_path(digest, role.name);
    certifier::check_stays_inside(folder, path);
    if (roles.emplace(path.lexically_normal(), &role).second) continue;
    throw Refusal("two roles would both be written as " + path.string()).in_file(folder.string());
  }
  for (const auto& [path, role] : roles)
    files.write_inside(folder, path, certifier::content_of(role->bytes));
}

void print_verdict(const std::string& file, const report::Certificate& certificate,
                   const report::Verdict& verdict) {
  std::size_t nodes = 0;
  for (const report::CertifiedRole& role : certificate.roles) nodes += role.graph->nodes.size();
  const auto best = verdict.best();
  const std::string_view meets = !best ? "neither acc64 nor acc32"
                                       : (best == Profile::acc32 ? "acc32" : "acc64 but not acc32");
  print_message(fmt::format("{}: {}, {}, {}; {}meets {}", file, certificate.lowering,
                            report::counted(certificate.roles.size(), "graph"),
                            report::counted(nodes, "node"),
                            certifier::is_partial(certificate) ? "what is imported " : "", meets));
  for (const Profile profile : {Profile::acc64, Profile::acc32}) {
    const auto& failure = verdict.unmet(profile);
    print_message(fmt::format("  {}: {}", name_of(profile),
                              failure ? "not met at " + describe(*failure) : "met"));
  }
  if (const auto widest = describe_widest_accumulator(certificate))
    print_message("  widest accumulator: " + *widest);
}

// `model` is the model as a command line names it.
void print_claims(const certifier::JudgedClaims& claims, const std::string& model) {
  for (const report::Finding& claim : claims.findings)
    print_message((claim.outcome == Outcome::holds ? "  " : "fails: ") + claim.message);
  if (report::all_hold(claims.findings)) return;
  print_message(
      claims.line_ends_changed
          ? fmt::format("  {}", certifier::line_end_remedy)
          : fmt::format("  if the change is meant: wai-certify check {} --update", model));
}

void print_omissions(const certifier::Omissions& omissions, const certifier::LeftOutTypes& left_out,
                     std::span<const report::Finding> cuts) {
  for (const std::string& note : omission_notes(omissions)) print_message("  " + note);
  for (const std::string& note : idle_type_notes(omissions, left_out)) print_message("  " + note);
  for (const report::Finding& cut : cuts)
    print_message((cut.outcome == Outcome::holds ? "  " : "undetermined: ") + cut.message);
  if (!report::all_hold(cuts))
    print_message("  to accept that, add " + flags_to_leave_out(omissions, left_out));
}

void print_unmet(const report::Finding& unmet, Profile required, const std::string& model) {
  print_message(fmt::format("fails: {} is required and not met", name_of(required)));
  print_message(fmt::format("  to see why: wai-certify explain {}{}", model,
                            unmet.node ? " --node " + report::shell_word(fmt::format(
                                                          "{}:{}", *unmet.graph, unmet.node->value))
                                       : ""));
  print_message(
      fmt::format("  to learn whether an input really overflows: wai-certify audit {} --target {}",
                  model, name_of(required)));
}

Outcome run_certify(const Arguments& arguments, certifier::Files& files) {
  const certifier::OpenedSet opened =
      open_named_set(read_named_file(arguments.operands.front(), files), arguments, files);
  const certifier::Model model(opened.set);
  const report::Certificate certificate =
      certify(model, opened.claimed_digest(), chosen_listing(arguments));
  const certifier::JudgedClaims claims =
      judge_claims(model, opened, chosen_listing(arguments), files);

  if (arguments.has(emit_option))
    emit_graphs(arguments.value(emit_option), model, certificate.set_digest, files);
  files.write(arguments.value(output_option), [&](const Sink& sink) {
    write_certificate(certificate, sink);
    if (output_is_terminal(arguments)) sink("\n");
  });

  const report::Verdict verdict = verdict_of(certificate);
  const Profile required = std::min(required_profile(arguments), opened.required_profile());
  const report::Finding profile = judge_profile(verdict, required);
  const certifier::LeftOutTypes left_out = arguments.values(leave_out_option);
  const std::vector<report::Finding> cuts = judge_cuts(model.omissions(), left_out, model.set.file);
  if (!arguments.has(quiet_option)) {
    const std::string words = model_words(arguments.operands.front(), arguments);
    print_verdict(model.set.file, certificate, verdict);
    for (const std::string& note : notes_on(model.set, model.roles))
      print_message("  note: " + note);
    print_omissions(model.omissions(), left_out, cuts);
    print_claims(claims, words);
    if (profile.outcome != Outcome::holds) print_unmet(profile, required, words);
    const std::string advice = advice_to_fit(
        words, verdict, profile.outcome == Outcome::holds ? Profile::acc32 : required);
    if (!advice.empty() && !model.set.is_foreign) print_message("  " + advice);
  }
  report::Report all{.findings = claims.findings};
  all.findings.push_back(profile);
  append(all.findings, cuts);
  return all.outcome();
}

}  // namespace

Command certify_command() {
  return {
      "certify",
      "Write a model's canonical wai-ops/1 certificate",
      {"MODEL", model_help},
      {output_option, require_option, emit_option, leave_out_option, listing_option,
       capability_option, root_option, quiet_option},
      {{"wai-certify set.json -o cert.json", "Certify a parameter set"},
       {"wai-certify model.tflite -o model.cert.json", "Certify a quantised TensorFlow Lite model"},
       {"wai-certify decoder.whg1 --require acc32 > decoder.cert.json",
        "Certify a graph, and exit 1 unless it fits 32-bit accumulators"},
       {"wai-certify model.wam --capability wai.audio.example",
        "Certify the lone member of a set"}},
      run_certify};
}

}  // namespace wai::cli
