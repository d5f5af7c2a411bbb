// library/ has the functions of the public header, on the same path that the program takes.
#include "certifier/certificate/certificate.hpp"
#include "certifier/include/wai/certify.hpp"
#include "certifier/model/model.hpp"
#include "report/verdict.hpp"

namespace wai {
namespace {

using bounds::Profile;
using certifier::Blob;
using certifier::File;

report::Certificate certificate_of(const ParameterSet& given, std::string_view digest) try {
  certifier::Set set{"", given.capability, given.lowering, given.state_channels};
  for (const auto& [name, bytes] : given.members) {
    set.members.emplace(
        name, File{name, Blob::copy_of(bytes_of(bytes), certifier::Hashing::while_filling)});
  }
  return certify(
      certifier::Model(std::move(set)), digest,
      given.sha256sum_listing ? certifier::Listing::sha256sum : certifier::Listing::space);
} catch (const Refusal& refusal) {
  throw RefusedModel(refusal.message(), refusal.code ? std::string(name_of(*refusal.code)) : "");
}

ParameterSet set_of_graph(std::string_view whg1_bytes) {
  return {.lowering = "whg1/1", .members = {{"graph.whg1", whg1_bytes}}};
}

File parsed(std::string_view certificate) {
  File file{"the certificate", Blob::copy_of(bytes_of(certificate))};
  file.document = read_json(file);
  return file;
}

CheckResult result_of(const std::vector<report::Finding>& findings,
                      const std::optional<report::Certificate>& certificate) {
  using Outcome = CheckResult::Outcome;
  if (findings.empty()) {
    const report::Verdict verdict = verdict_of(certificate.value());
    return {Outcome::holds, {}, !verdict.unmet(Profile::acc32), !verdict.unmet(Profile::acc64)};
  }
  CheckResult result{report::any_fails(findings) ? Outcome::fails : Outcome::undetermined, {}};
  for (const report::Finding& found : findings) {
    result.findings.push_back(
        {std::string(found.rule.name),
         found.outcome == report::Outcome::undetermined ? Outcome::undetermined : Outcome::fails,
         found.message, found.pointer.value_or(""), found.expected.value_or(""),
         found.actual.value_or("")});
  }
  return result;
}

}  // namespace

Certification certify(const ParameterSet& set) {
  const report::Certificate certificate = certificate_of(set, "");
  const report::Verdict verdict = verdict_of(certificate);
  const auto& failure = verdict.unmet(verdict.acc64 ? Profile::acc64 : Profile::acc32);
  return {canonical_text(certificate), !verdict.unmet(Profile::acc32),
          !verdict.unmet(Profile::acc64), failure ? describe(*failure) : ""};
}

Certification certify_graph(std::string_view whg1_bytes) {
  return certify(set_of_graph(whg1_bytes));
}

CheckResult check(std::string_view certificate, const ParameterSet& set) try {
  const File file = parsed(certificate);
  const report::Certificate recomputed =
      certificate_of(set, text_at(file.document->root(), "set_sha256"));
  return result_of(differences_from(recomputed, file), recomputed);
} catch (const Refusal& refusal) {
  throw RefusedCertificate(refusal.message());
}

CheckResult check_graph(std::string_view certificate, std::string_view whg1_bytes) {
  return check(certificate, set_of_graph(whg1_bytes));
}

CheckResult check_without_model(std::string_view certificate) try {
  const certifier::LoneCertificate lone = check_alone(parsed(certificate));
  return result_of(lone.findings, lone.stated);
} catch (const Refusal& refusal) {
  throw RefusedCertificate(refusal.message());
}

std::string_view version() { return WAI_CERTIFY_VERSION; }

}  // namespace wai
