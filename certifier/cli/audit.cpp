#include "certifier/audit/audit.hpp"

#include "certifier/audit/built_in.hpp"
#include "certifier/cli/effort.hpp"
#include "certifier/cli/reporting.hpp"
#include "certifier/files/write.hpp"
#include "whg1/refusal.hpp"

namespace wai::cli {
namespace {

using certifier::JsonKind;

const Option target_option{"--target", "", "NAME|FILE",
                           "The hardware's arithmetic: a built-in target, or a target file"};
const Option certificate_option{"--certificate", "", "FILE",
                                "Also cross-check the vendor's certificate against the model"};
const Option trust_option{"--no-model", "", "",
                          "With a certificate alone: take its intervals on trust"};
const Option witness_option{"--witness-dir", "", "DIR",
                            "Save each input that refutes the claim, for `run` to replay"};

void check_audit_usage(const Arguments& arguments) {
  if (!arguments.has(target_option))
    throw Refusal(
        "audit needs --target NAME or --target FILE; `wai-certify targets` lists the names");
  if (arguments.has(certificate_option) && arguments.has(trust_option)) {
    throw Refusal(
        "--certificate goes with a model, and --no-model with a certificate alone; give one of "
        "them");
  }
  const std::array named{std::optional(arguments.operands.front()), arguments.value(target_option),
                         arguments.value(certificate_option)};
  if (std::ranges::count(named, std::optional<std::string>("-")) > 1)
    throw Refusal("only one file can be standard input");
}

std::optional<certifier::NamedFile> vendors_certificate(const Arguments& arguments,
                                                        certifier::ModelFiles& files) {
  const std::optional<std::string> path = arguments.value(certificate_option);
  if (!path) return std::nullopt;
  certifier::NamedFile file = read_named_file(*path, files);
  if (file.is(JsonKind::certificate)) return file;
  try {
    certifier::refuse_foreign_file(file.blob->bytes());
    throw Refusal(
        "it is no certificate, but --certificate needs one; a model goes first, with no flag");
  } catch (const Refusal& refusal) {
    throw refusal.in_file(file.name);
  }
}

audit::Audit audited(const Arguments& arguments, certifier::ModelFiles& files) {
  const TimedWork work(arguments);
  const audit::Target target = audit::open_target(arguments.value(target_option).value(), files);
  const certifier::NamedFile file = read_named_file(arguments.operands.front(), files);
  if (file.is(JsonKind::certificate)) {
    if (arguments.has(certificate_option))
      throw Refusal("it is a certificate, where --certificate needs a model to compare with")
          .in_file(file.name);
    return audit_certificate(file, arguments.has(trust_option), target);
  }
  const certifier::Model model = open_model(file, arguments.value(capability_option), files);
  if (arguments.has(trust_option))
    throw Refusal("it is a model, and --no-model is for a certificate alone").in_file(file.name);
  const std::optional<certifier::NamedFile> vendors = vendors_certificate(arguments, files);
  return audit_model(model, vendors ? &*vendors : nullptr, target,
                     {file.name, model_words(arguments), arguments.value(witness_option)},
                     work.settings());
}

report::Outcome run_audit(const Arguments& arguments) {
  check_audit_usage(arguments);
  certifier::ModelFiles files;
  const audit::Audit audit = audited(arguments, files);
  for (const auto& [name, text] : audit.witnesses) {
    certifier::write_inside(arguments.value(witness_option).value(), name,
                            whg1::Pieces(bytes_of(text)), files);
  }
  return deliver(arguments, audit.report, files);
}

}  // namespace

Command audit_command() {
  return {
      "audit",
      "Prove or refute that a model runs exactly on some hardware",
      {"MODEL", "A set.json, a folder that holds one, a WHG1 file, or a certificate alone"},
      {target_option, certificate_option, trust_option, witness_option, time_limit_option,
       seed_option, format_option, output_option, capability_option},
      {{"wai-certify audit set.json --target acc32",
        "Learn whether any input really overflows 32 bits"},
       {"wai-certify audit net.whg1 --target acme.json --witness-dir w --format html -o audit.html",
        "Audit a vendor's claim, and keep the inputs that refute it"},
       {"wai-certify audit cert.json --target acc32", "Judge what a certificate alone allows"}},
      run_audit};
}

}  // namespace wai::cli
