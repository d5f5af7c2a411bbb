#include "certifier/audit/audit.hpp"

#include <fmt/format.h>

#include "certifier/claims/claims.hpp"
#include "certifier/cli/options.hpp"

namespace wai::cli {
namespace {

using certifier::FileKind;
using certifier::Files;

const Option target_option{
    .name = "--target",
    .value = "NAME|FILE",
    .help = "The hardware's arithmetic: a target file, or a name that `wai-certify targets` lists",
    .use = Option::Use::required};
const Option certificate_option{"--certificate", "FILE",
                                "Also cross-check the vendor's certificate against the model"};
const Option trust_option{"--no-model", "",
                          "With a certificate alone: take its intervals on trust"};
const Option no_rewrites_option{
    "--no-rewrites", "", "Ask whether the model runs as it stands, with no help from a compiler"};
const Option headroom_option{
    "--headroom", "N",
    "Ask whether it would still hold with an accumulator that is N bits narrower", "0"};
const Option witness_option{"--witness-dir", "DIR",
                            "Save each input that refutes the claim, for `run` to replay"};

std::optional<certifier::File> vendors_certificate(const Arguments& arguments, Files& files) {
  if (!arguments.has(certificate_option)) return std::nullopt;
  const certifier::File file = read_named_file(arguments.value(certificate_option), files).content;
  if (file.kind() == FileKind::certificate) return file;
  refuse_foreign_file(file);
  throw Refusal(
      "it is no certificate, but --certificate needs one; a model goes first, with no flag")
      .in_file(file.name);
}

audit::SaveWitness witness_saver(const Arguments& arguments, Files& files) {
  if (!arguments.has(witness_option)) return {};
  return [folder = certifier::Path(arguments.value(witness_option)), &files](
             const std::string& name, std::string_view text) {
    const Files::Written written =
        files.write_inside(folder, name, whg1::Pieces(bytes_of(text)), Files::MayReplace::nothing);
    return written == Files::Written::name_taken ? std::nullopt
                                                 : std::optional((folder / name).string());
  };
}

// A witness shows a node that depends on no cut, and `run` must be told to leave those out.
std::string replay_words(const certifier::Model& model, const Arguments& arguments) {
  const std::string flags =
      flags_to_leave_out(model.omissions(), arguments.values(leave_out_option));
  return model_words(arguments) + (flags.empty() ? "" : ' ' + flags);
}

report::Report audited(const Arguments& arguments, Files& files) {
  allow_one_standard_input({arguments.operands.front(), arguments.value(target_option),
                            arguments.value(certificate_option)});
  const audit::Settings settings = timed_settings(arguments);
  audit::Target target = open_target(arguments.value(target_option), files);
  target.allows_rewrites = !arguments.has(no_rewrites_option);
  const auto headroom = number_in<std::uint64_t>(headroom_option, arguments.value(headroom_option));
  if (headroom > audit::most_headroom)
    throw Refusal(fmt::format("--headroom takes at most {} bits", audit::most_headroom));
  target.headroom = {static_cast<std::uint32_t>(headroom)};
  const certifier::NamedFile file = read_named_file(arguments.operands.front(), files);
  const auto misuse = [&](const char* reason) {
    return Refusal(reason).in_file(file.content.name);
  };
  if (file.content.kind() == FileKind::certificate) {
    if (arguments.has(certificate_option))
      throw misuse("it is a certificate, where --certificate needs a model to compare with");
    if (arguments.has(input_range_option))
      throw misuse("it is a certificate, and --input-range needs the weights; name the model");
    return audit_certificate(
        file.content,
        arguments.has(trust_option) ? audit::Basis::trusted_certificate : audit::Basis::certificate,
        target);
  }
  const certifier::OpenedSet opened = open_named_set(file, arguments, files);
  if (arguments.has(trust_option))
    throw misuse("it is a model, and --no-model is for a certificate alone");
  const certifier::Model model(opened.set);
  const audit::Claims claims{opened.claimed_digest(),
                             judge_claims(model, opened, certifier::Listing::space, files).findings,
                             vendors_certificate(arguments, files),
                             arguments.values(leave_out_option)};
  return audit_model(model, claims, target,
                     {replay_words(model, arguments), witness_saver(arguments, files),
                      model.roles.front().imported},
                     settings);
}

report::Outcome run_audit(const Arguments& arguments, Files& files) {
  const report::Report report = audited(arguments, files);
  return deliver(report, arguments, files);
}

}  // namespace

Command audit_command() {
  return {
      "audit",
      "Prove or refute that a model runs exactly on some hardware",
      {"MODEL",
       "A .tflite file, a WHG1 file, a set.json, a folder that holds one, or a certificate alone"},
      {target_option, input_range_option, headroom_option, no_rewrites_option, certificate_option,
       trust_option, witness_option, time_limit_option, seed_option, format_option(), output_option,
       leave_out_option, capability_option, root_option},
      {{"wai-certify audit model.tflite --target cmsis-nn",
        "Learn whether a model runs exactly with those kernels"},
       {"wai-certify audit set.json --target acc32",
        "Learn whether any input really overflows 32 bits"},
       {"wai-certify audit net.whg1 --target acme.json --witness-dir w --format html -o audit.html",
        "Audit a vendor's claim, and keep the inputs that refute it"},
       {"wai-certify audit cert.json --target acc32", "Judge what a certificate alone allows"}},
      run_audit,
      {{certificate_option.name, Dependency::Kind::excludes, trust_option.name}}};
}

}  // namespace wai::cli
