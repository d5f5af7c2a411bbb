// Checking in memory. tests/check/ has the command.
#include <doctest/doctest.h>
#include <wai/certify.hpp>

#include "tests/support/files.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/true_certificates.hpp"

namespace wai::test {
namespace {

using Outcome = CheckResult::Outcome;

struct Example {
  std::string weights = read(fixture("corpus/sets/int_synth_wide/int_synth.json"));
  std::string certificate = read(fixture("corpus/sets/int_synth_wide/expected.cert.json"));

  ParameterSet set() const {
    return {"wai.neural.int_synth", "int_synth/1", {{"int_synth.json", weights}}};
  }
};

}  // namespace

TEST_CASE("every true certificate of the corpus is consistent") {
  CHECK(check_true_certificates(fixture("corpus")) > 100);
}

TEST_CASE("the certificate of a random graph is consistent") {
  for (const Scale scale : {Scale::tiny, Scale::edges, Scale::wild}) {
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
      INFO("scale ", static_cast<int>(scale), ", seed ", seed);
      const auto file = generate_graph(seed, scale, 12).file.joined();
      check_consistent(certify_graph(text_of(file)).certificate);
    }
  }
}

TEST_CASE_FIXTURE(Example, "a true certificate holds, and gives its verdict") {
  for (const CheckResult& result : {check(certificate, set()), check(certificate + "\n", set()),
                                    check_without_model(certificate)}) {
    CHECK(result.outcome == Outcome::holds);
    CHECK(result.findings.empty());
    CHECK(result.acc64);
    CHECK_FALSE(result.acc32);
  }
}

TEST_CASE_FIXTURE(Example, "a certificate that does not hold meets no profile") {
  const std::string forged = replaced(certificate, R"("acc32":false)", R"("acc32":true)");
  for (const CheckResult& result : {check(forged, set()), check_without_model(forged)}) {
    CHECK(result.outcome == Outcome::fails);
    CHECK_FALSE((result.acc32 || result.acc64));
    CHECK(result.findings.back().pointer == "/verdict/acc32");
    CHECK(result.findings.back().expected == "false");
    CHECK(result.findings.back().actual == "true");
  }
  const CheckResult other =
      check(replaced(certificate, R"("npu_flags":[])", R"("npu_flags":["x"])"), set());
  CHECK(other.outcome == Outcome::undetermined);
  CHECK_FALSE(other.acc64);
  weights += ' ';
  CHECK(check(certificate, set()).outcome == Outcome::fails);
}

TEST_CASE_FIXTURE(Example, "what cannot be judged is thrown, as the certificate's or the model's") {
  CHECK_THROWS_AS(check(certificate.substr(0, 99), set()), RefusedCertificate);
  CHECK_THROWS_AS(check_without_model(""), RefusedCertificate);
  CHECK_THROWS_AS(check_without_model(replaced(certificate, "int_synth/1", "int_synth/2")),
                  RefusedCertificate);
  CHECK_THROWS_AS(check_graph(certificate, "no graph"), RefusedModel);
  CHECK(check("[]", set()).outcome == Outcome::fails);
  CHECK(check_without_model("{}").outcome == Outcome::fails);
}

TEST_CASE("a check takes the listing that the certificate has") {
  const Path folder = fixture("corpus/edges/claims-sha256sum-listing");
  const std::array files{read(folder / "0.bin"), read(folder / "1.bin"), read(folder / "2.bin")};
  const ParameterSet set{"wai.neural.int_synth",
                         "int_synth/1",
                         {{"z notes", files[0]}, {"int_synth.json", files[1]}, {"A", files[2]}}};
  CHECK(check(read(folder / "expected.cert.json"), set).outcome == Outcome::holds);
}

}  // namespace wai::test
