// A certificate from anyone, alone and against a graph.
#include "certifier/check/certificate.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

void test_findings(std::vector<report::Finding> findings) {
  require(std::ranges::count(findings, report::Outcome::holds, &report::Finding::outcome) == 0,
          "a fault in a certificate never holds");
  // Rendering thousands would take the time that finding them should have.
  findings.resize(std::min<std::size_t>(findings.size(), 3));
  test_report({.command = "check", .findings = std::move(findings)});
}

void test_alone(const certifier::SharedBlob& file) {
  std::vector<report::Finding> findings = certifier::contradictions_in(file, "cert.json");
  if (!findings.empty()) return test_findings(std::move(findings));
  never_refused([&] {
    const auto stated = certifier::read_certificate(std::make_shared<json::Document>(file));
    require(write_certificate(stated) == certifier::without_final_newline(file->text()),
            "a certificate that holds alone is canonical, and its verdict follows");
  });
}

void test_against(const certifier::SharedBlob& file, std::string_view graph) {
  const report::Certificate truth =
      certify(certifier::bare_graph_set(member_of(graph))).certificate;
  std::vector<report::Finding> findings = certifier::differences_from(truth, file, "cert.json");
  require(findings.empty() == (file->text() == truth.text || file->text() == truth.text + '\n'),
          "only the recomputed bytes pass the check");
  test_findings(std::move(findings));
}

}  // namespace

// The certificate, and then a graph or nothing.
void fuzz_certificate(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  const certifier::SharedBlob file = member_of(files.front()).blob;
  if (files.size() == 1) return test_alone(file);
  test_against(file, files.back());
}

}  // namespace wai::fuzz
