#include "certifier/audit/audit.hpp"

#include <fmt/format.h>

#include "certifier/audit/matrix.hpp"
#include "certifier/claims/claims.hpp"
#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

using certifier::FileKind;
using certifier::Files;

const Option target_option{.name = "--target",
                           .value = "NAME|FILE",
                           .help =
                               "The hardware's arithmetic: a target file, a name that `wai-certify "
                               "targets` lists, or all of those",
                           .use = Option::Use::at_least_once};
const Option certificate_option{"--certificate", "FILE",
                                "Also cross-check the vendor's certificate against the model"};
const Option trust_option{"--no-model", "",
                          "With a certificate alone: take its intervals on trust"};
const Option thorough_option{
    "--thorough", "",
    "Do not stop once the verdict is settled, but work on the open nodes until the time limit"};
const Option headroom_option{
    "--headroom", "N",
    "Ask whether it would still hold with an accumulator that is N bits narrower", "0"};

std::optional<certifier::File> vendors_certificate(const Arguments& arguments, Files& files) {
  if (!arguments.has(certificate_option)) return std::nullopt;
  const certifier::File file = read_named_file(arguments.value(certificate_option), files).content;
  if (file.kind() == FileKind::certificate) return file;
  refuse_foreign_file(file);
  throw Refusal(
      "it is no certificate, but --certificate needs one; a model goes first, with no flag")
      .in_file(file.name);
}

// A witness shows a node that depends on no cut, and `run` must be told to leave those out.
std::string replay_words(const std::string& path, const certifier::Model& model,
                         const Arguments& arguments) {
  const std::string flags =
      flags_to_leave_out(model.omissions(), arguments.values(leave_out_option));
  return model_words(path, arguments) + (flags.empty() ? "" : ' ' + flags);
}

std::vector<audit::Target> asked_targets(const Arguments& arguments, Files& files) {
  const auto headroom = number_in<std::uint64_t>(headroom_option, arguments.value(headroom_option));
  if (headroom > audit::most_headroom)
    throw Refusal(fmt::format("--headroom takes at most {} bits", audit::most_headroom));
  std::vector<audit::Target> targets = open_targets(arguments.values(target_option), files);
  for (audit::Target& target : targets) {
    target.allows_rewrites = !arguments.has(no_rewrites_option);
    target.headroom = {static_cast<std::uint32_t>(headroom)};
  }
  return targets;
}

audit::AuditedModel audited(const std::string& path, std::span<const audit::Target> targets,
                            const audit::Settings& settings, const Arguments& arguments,
                            Files& files) {
  const certifier::NamedFile file = read_named_file(path, files);
  const auto misuse = [&](const char* reason) {
    return Refusal(reason).in_file(file.content.name);
  };
  if (file.content.kind() == FileKind::certificate) {
    if (arguments.has(certificate_option))
      throw misuse("it is a certificate, where --certificate needs a model to compare with");
    if (arguments.has(input_range_option))
      throw misuse("it is a certificate, and --input-range needs the weights; name the model");
    const auto basis =
        arguments.has(trust_option) ? audit::Basis::trusted_certificate : audit::Basis::certificate;
    audit::AuditedModel alone{file.content.name, {}};
    for (const audit::Target& target : targets)
      alone.audits.push_back(audit_certificate(file.content, basis, target));
    return alone;
  }
  const certifier::OpenedSet opened = open_named_set(file, arguments, files);
  if (arguments.has(trust_option))
    throw misuse("it is a model, and --no-model is for a certificate alone");
  const certifier::Model model(opened.set);
  const audit::Claims claims{opened.claimed_digest(),
                             judge_claims(model, opened, certifier::Listing::space, files).findings,
                             vendors_certificate(arguments, files),
                             arguments.values(leave_out_option)};
  return {file.content.name,
          audit_model(model, claims, targets,
                      {replay_words(path, model, arguments), witness_saver(arguments, files),
                       model.roles.front().imported},
                      settings)};
}

report::Report whole_report(const Arguments& arguments, Files& files) {
  std::vector<std::string> named = arguments.operands;
  append(named, arguments.values(target_option));
  append(named, arguments.values(certificate_option));
  allow_one_standard_input(named);
  audit::Settings settings = timed_settings(arguments);
  if (arguments.has(thorough_option)) settings.depth = audit::Depth::time_limit;
  const std::vector<audit::Target> targets = asked_targets(arguments, files);
  if (arguments.operands.size() == 1 && arguments.values(target_option).size() == 1 &&
      targets.size() == 1)
    return std::move(
        audited(arguments.operands.front(), targets, settings, arguments, files).audits.front());

  if (arguments.operands.size() > 1 && arguments.has(certificate_option))
    throw Refusal("--certificate is for one model; audit that one alone");
  if (!arguments.has(thorough_option)) settings.depth = audit::Depth::outcome;
  std::vector<audit::AuditedModel> models;
  std::set<std::string> seen;
  std::set<certifier::Path> audited_places;
  for (const std::string& path : arguments.operands) {
    if (!seen.insert(path).second) continue;
    settings.restart_clock();
    try {
      // A folder and its set.json are one model.
      const certifier::Path place =
          certifier::real_place(certifier::argument_name(certifier::file_meant_by(path)));
      if (audited_places.contains(place)) continue;
      models.push_back(audited(path, targets, settings, arguments, files));
      audited_places.insert(place);
    } catch (const Refusal& refusal) {
      models.push_back(
          audit::refused_model(certifier::argument_name(path), refusal, targets.size()));
    }
  }
  return matrix_of(std::move(models), targets, settings.input_ranges);
}

report::Outcome run_audit(const Arguments& arguments, Files& files) {
  const report::Report report = whole_report(arguments, files);
  return deliver(report, arguments, files);
}

}  // namespace

Command audit_command() {
  return {
      "audit",
      "Prove or refute that a model runs exactly on some hardware",
      {"MODEL",
       "A .tflite or .onnx file, a WHG1 file, a set.json, a folder that holds one, or a "
       "certificate alone",
       Operands::Count::at_least_one},
      {target_option, input_range_option, headroom_option, no_rewrites_option, certificate_option,
       trust_option, witness_option, thorough_option, time_limit_option, seed_option,
       format_option(), output_option, leave_out_option, capability_option, root_option},
      {{"wai-certify audit model.tflite --target cmsis-nn",
        "Learn whether a model runs exactly with those kernels"},
       {"wai-certify audit model.onnx --target x86-avx2",
        "Learn whether an ONNX model's integer sums are exact there"},
       {"wai-certify audit models/*.tflite --target all",
        "Learn which of your models run on which hardware"},
       {"wai-certify audit set.json --target acc32",
        "Learn whether any input really overflows 32 bits"},
       {"wai-certify audit net.whg1 --target acme.json --witness-dir w --format html -o audit.html",
        "Audit a vendor's claim, and keep the inputs that refute it"},
       {"wai-certify audit cert.json --target acc32", "Judge what a certificate alone allows"}},
      run_audit,
      {{certificate_option.name, Dependency::Kind::excludes, trust_option.name}}};
}

}  // namespace wai::cli
