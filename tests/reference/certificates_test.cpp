#include <doctest/doctest.h>

#include "tests/reference/reference.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/program.hpp"

namespace wai::test {

TEST_CASE("which data is run") {
  MESSAGE(std::string(reference_missing()
                          ? "no reference data: ../shared is absent, so this suite is skipped"
                          : "running all of the reference data in ../shared"));
}

REFERENCE_CASE("every vector gives its certificate, or is refused with its code") {
  CHECK(check_vector_certificates(shared("corpus")) >= 2643);
}

REFERENCE_CASE("every model gives its certificate") {
  for (const char* folder :
       {"corpus/sets", "corpus/edges", "corpus/stress", "corpus/extremes", "models", "published"}) {
    CHECK(check_model_certificates(shared(folder)) > 0);
  }
}

REFERENCE_CASE("the published certificate differs from its twin's in the two digests alone") {
  const auto without_digests = [](std::string text) {
    for (const std::string key : {R"("graph_sha256":")", R"("set_sha256":")"}) {
      text.erase(text.find(key) + key.size(), 64);
    }
    return text.ends_with('\n') ? text.substr(0, text.size() - 1) : text;
  };
  CHECK(without_digests(run({shared("published/twin")}).out) ==
        without_digests(read(shared("published/int_synth.cert.json"))));
}

REFERENCE_CASE("every refused set is refused for the reason in its name") {
  CHECK(check_refused_sets(shared("corpus/refused-sets")) >= 156);
}

REFERENCE_CASE("--emit-graphs reproduces the index's graphs") {
  CHECK(check_emitted_graphs(shared("corpus")) >= 44);
}

REFERENCE_CASE("a trained network that misses acc32 is certified, and the failure is named") {
  const Result result = run({shared("models/vae-mnist-decoder/set.json"), "--require", "acc32"});
  CHECK(result.status == 1);
  CHECK(result.out == read(shared("models/vae-mnist-decoder/expected.cert.json")));
  CHECK_CONTAINS(result.err, "node 10 (conv_transpose): convT.acc needs 35 bits; 32 are allowed");
}

}  // namespace wai::test
