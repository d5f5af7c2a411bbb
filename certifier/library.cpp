// The public header, on top of the same path that the program takes.
#include "certifier/certify.hpp"
#include "certifier/check/certificate.hpp"
#include "certifier/include/wai/certify.hpp"
#include "certifier/recognise.hpp"

namespace wai {
namespace {

certifier::Set copy_of(const ParameterSet& given) {
  certifier::Set set{.capability = given.capability,
                     .lowering = given.lowering,
                     .state_channels = given.state_channels};
  for (const auto& [name, bytes] : given.members) {
    set.members.emplace(
        name, certifier::Member{name, certifier::Blob::copy_of(bytes_of(bytes),
                                                               certifier::Hashing::while_filling)});
  }
  return set;
}

certifier::Certified certified(const ParameterSet& set,
                               const std::optional<std::string>& digest) try {
  const auto listing =
      set.sha256sum_listing ? certifier::Listing::sha256sum : certifier::Listing::space;
  return certifier::certify(copy_of(set), listing, digest);
} catch (const Refusal& refusal) {
  const std::optional<Code>& code = refusal.code();
  throw RefusedModel(refusal.message(), code ? std::string(name_of(*code)) : "");
}

ParameterSet set_of_graph(std::string_view whg1_bytes) {
  return {.lowering = "whg1/1", .members = {{"graph.whg1", whg1_bytes}}};
}

constexpr const char* certificate_name = "the certificate";

CheckResult result_of(const std::vector<report::Finding>& findings,
                      const report::Verdict& verdict) {
  using Outcome = CheckResult::Outcome;
  CheckResult result{Outcome::holds,
                     {},
                     findings.empty() && verdict.meets(bounds::Profile::acc32),
                     findings.empty() && verdict.meets(bounds::Profile::acc64)};
  for (const report::Finding& found : findings) {
    const Outcome outcome =
        found.outcome == report::Outcome::undetermined ? Outcome::undetermined : Outcome::fails;
    result.outcome = std::max(result.outcome, outcome);
    result.findings.push_back({std::string(found.rule.name), outcome, found.message,
                               found.pointer.value_or(""), found.expected.value_or(""),
                               found.actual.value_or("")});
  }
  return result;
}

}  // namespace

Certification certify(const ParameterSet& set) {
  using bounds::Profile;
  auto [text, verdict] = certified(set, std::nullopt).certificate;
  const auto& failure =
      verdict.first_failure(verdict.meets(Profile::acc64) ? Profile::acc32 : Profile::acc64);
  return {std::move(text), verdict.meets(Profile::acc32), verdict.meets(Profile::acc64),
          failure ? describe(*failure) : ""};
}

Certification certify_graph(std::string_view whg1_bytes) {
  return certify(set_of_graph(whg1_bytes));
}

CheckResult check(std::string_view certificate, const ParameterSet& set) try {
  const certifier::SharedBlob file = certifier::Blob::copy_of(bytes_of(certificate));
  auto label = certifier::label_if_canonical(certificate);
  if (!label) label = certifier::label_of(certifier::read_json(file, certificate_name)->root());
  const report::Certificate recomputed = certified(set, label->set_digest).certificate;
  return result_of(certifier::differences_from(recomputed, file, certificate_name),
                   recomputed.verdict);
} catch (const Refusal& refusal) {
  throw RefusedCertificate(refusal.message());
}

CheckResult check_graph(std::string_view certificate, std::string_view whg1_bytes) {
  return check(certificate, set_of_graph(whg1_bytes));
}

CheckResult check_without_model(std::string_view certificate) try {
  const certifier::SharedBlob file = certifier::Blob::copy_of(bytes_of(certificate));
  const std::vector<report::Finding> findings =
      certifier::contradictions_in(file, certificate_name);
  if (!findings.empty()) return result_of(findings, {});
  return result_of(
      {}, certifier::read_certificate(certifier::read_json(file, certificate_name)).verdict);
} catch (const Refusal& refusal) {
  throw RefusedCertificate(refusal.message());
}

std::string_view version() { return WAI_CERTIFY_VERSION; }

}  // namespace wai
