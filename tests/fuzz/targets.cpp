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

// A witness is a whole input, so a small graph can have one of hundreds of megabytes.
std::optional<std::string> text_if_short(const Content& content) {
  constexpr std::size_t most_bytes = 1U << 20U;
  std::string text;
  try {
    content([&](std::string_view part) {
      if ((text += part).size() > most_bytes) throw std::length_error("a long witness");
    });
  } catch (const std::length_error&) {
    return std::nullopt;
  }
  return text;
}

void test_witness(const whg1::LoadedGraph& loaded, const std::string& text) {
  const json::Document document(text);
  const json::Value root = document.root();
  std::vector<whg1::Request> requests;
  for (const json::Value& decode :
       root.is(json::Kind::array) ? root.items().list() : std::vector{root}) {
    requests.push_back(request_for(read_decode(decode, certifier::Shapes::of_graph)));
  }
  test_decodes(loaded, requests);
}

void test_audits(const certifier::Model& model, const report::Certificate& certificate,
                 const audit::Target& target) {
  const auto save = [&](const std::string& name, const Content& content) {
    if (const auto text = text_if_short(content)) test_witness(model.roles.front().load(), *text);
    return std::optional(name);
  };
  const report::Report of_model = audit_model(model, {}, target, {"model", save}, little_work());
  test_report(of_model);

  const certifier::File file = member_of(canonical_text(certificate));
  require(audit_certificate(file, audit::Basis::certificate, target).outcome() != Outcome::holds,
          "a certificate alone does not hold");
  const Outcome on_trust =
      audit_certificate(file, audit::Basis::trusted_certificate, target).outcome();
  const Outcome outcome = of_model.outcome();
  require(std::min(on_trust, outcome) != Outcome::holds ||
              std::max(on_trust, outcome) != Outcome::fails,
          "a model and its certificate do not get opposite outcomes");

  test_report(explain::explain_model(model, "", {}, explain::NodeChoice{}, std::nullopt));
}

}  // namespace

// The target, and then the graph.
void fuzz_target(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  const audit::Target target = audit::read_target(member_of(files.front()));
  const certifier::Model model(graph_set(files.back()));
  const report::Certificate certificate = certify(model);
  never_refused([&] { test_audits(model, certificate, target); });
}

}  // namespace wai::fuzz
