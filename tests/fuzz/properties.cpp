// What must be true of every model that has a certificate.
#include "tests/fuzz/fuzz.hpp"
#include "whg1/writer.hpp"

namespace wai::fuzz {
namespace {

void test_graph(const certifier::Role& role) {
  const whg1::LoadedGraph loaded = role.load();
  require(whg1::write_graph(loaded.graph).equals(role.bytes.joined()),
          "an accepted graph writes back to the same bytes");
}

void test_certificate(const std::string& text) {
  const json::Document document(text);
  require(document.root().at("graphs").items().count() != 0, "a certificate has a graph");
}

}  // namespace

void certify_and_test(const certifier::Set& set) {
  const certifier::Certified certified = certify(set);
  try {
    for (const certifier::Role& role : certified.roles) test_graph(role);
    test_certificate(certified.certificate.text);
  } catch (const Refusal& refusal) {
    require(false, "nothing refuses a certified model: " + refusal.message());
  }
}

}  // namespace wai::fuzz
