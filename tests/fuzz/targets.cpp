// A target file, and the audit of a graph against it.
#include "certifier/audit/audit.hpp"
#include "certifier/explain/explain.hpp"
#include "certifier/run/request.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

using report::Outcome;

// The time limit is counted and not timed, so that a finding can be replayed.
audit::Settings little_work() {
  constexpr int most_looks_at_the_clock = 300;
  return {.effort = {.expired =
                         [looks = std::make_shared<int>()] {
                           return ++*looks > most_looks_at_the_clock;
                         }},
          .share = 1e-5};
}

void test_witness(const whg1::LoadedGraph& loaded, const std::string& text) {
  const json::Document document(text);
  const json::Value root = document.root();
  std::vector<whg1::Request> requests;
  for (const json::Value& decode :
       root.is(json::Kind::array) ? root.items().list() : std::vector{root}) {
    requests.push_back(certifier::read_request(decode));
  }
  test_decodes(loaded, requests);
}

void test_audits(const certifier::Model& model, const certifier::Certified& certified,
                 const audit::Target& target) {
  const audit::Audit of_model =
      audit_model(model, nullptr, target, {"model", "model", "witnesses"}, little_work());
  test_report(of_model.report);
  for (const audit::WitnessFile& witness : of_model.witnesses) {
    test_witness(certified.roles.front().load(), witness.text);
  }

  const certifier::SharedBlob text = member_of(certified.certificate.text).blob;
  const certifier::NamedFile file{"cert.json", "cert.json", text,
                                  certifier::read_json(text, "cert.json")};
  require(audit_certificate(file, false, target).report.outcome() != Outcome::holds,
          "a certificate alone does not hold");
  const Outcome on_trust = audit_certificate(file, true, target).report.outcome();
  const Outcome outcome = of_model.report.outcome();
  require(std::min(on_trust, outcome) != Outcome::holds ||
              std::max(on_trust, outcome) != Outcome::fails,
          "a model and its certificate do not get opposite outcomes");
  test_report(explain::explain_model(model, explain::NodeChoice{}, std::nullopt));
}

}  // namespace

// The target, and then the graph.
void fuzz_target(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  const audit::Target target = audit::read_target(
      certifier::read_json(member_of(files.front()).blob, "target.json")->root());
  const certifier::Model model{certifier::bare_graph_set(member_of(files.back())), {}, {}};
  const certifier::Certified certified = certify(model.set);
  never_refused([&] { test_audits(model, certified, target); });
}

}  // namespace wai::fuzz
