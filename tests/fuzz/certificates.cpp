// A certificate from anyone, alone and against a graph.
#include "certifier/certificate/certificate.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

void test_findings(std::vector<report::Finding> findings) {
  require(std::ranges::count(findings, report::Outcome::holds, &report::Finding::outcome) == 0,
          "a fault in a certificate never holds");
  // Rendering thousands would take the time that finding them should have.
  if (findings.size() > 3) findings.erase(findings.begin() + 3, findings.end());
  test_report({.command = "check", .findings = std::move(findings)});
}

void test_alone(const certifier::File& file) {
  certifier::LoneCertificate lone = certifier::check_alone(file);
  if (!lone.findings.empty()) return test_findings(std::move(lone.findings));
  require(
      canonical_text(lone.stated.value()) == certifier::without_final_newline(file.blob->text()),
      "a certificate that holds alone is canonical, and its verdict follows");
}

void test_against(const certifier::File& file, std::string_view graph) {
  const report::Certificate truth = certify(certifier::Model(graph_set(graph)));
  std::vector<report::Finding> findings = certifier::differences_from(truth, file);
  const std::string text = canonical_text(truth);
  require(findings.empty() == (file.blob->text() == text || file.blob->text() == text + '\n'),
          "only the recomputed bytes pass the check");
  test_findings(std::move(findings));
}

}  // namespace

// The certificate, and then a graph or nothing.
void fuzz_certificate(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  const certifier::File file = member_of(files.front());
  if (files.size() == 1) return test_alone(file);
  test_against(file, files.back());
}

}  // namespace wai::fuzz
