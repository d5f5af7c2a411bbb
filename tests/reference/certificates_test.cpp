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
  CHECK(check_vector_certificates(shared("corpus")) > 0);
}

REFERENCE_CASE("every model gives its certificate") {
  for (const char* folder :
       {"corpus/sets", "corpus/edges", "corpus/stress", "corpus/extremes", "models", "published"}) {
    CHECK(check_model_certificates(shared(folder)) > 0);
  }
}

REFERENCE_CASE("every refused set is refused for the reason in its name") {
  CHECK(check_refused_sets(shared("corpus/refused-sets")) > 0);
}

REFERENCE_CASE("--emit-graphs reproduces the index's graphs") {
  const Scratch scratch;
  for (const Path& set : entries_of(shared("corpus/sets")))
    run({set, "--emit-graphs", scratch.path()});
  std::size_t graphs = 0;
  for (const Path& folder : entries_of(shared("corpus/ops-conformance/certificates"))) {
    if (!is_directory(folder)) continue;
    for (const Path& graph : entries_of(folder)) {
      CHECK(read(scratch / folder.filename() / graph.filename()) == read(graph));
      ++graphs;
    }
  }
  CHECK(graphs > 0);
}

REFERENCE_CASE("a trained network that misses acc32 is certified, and the failure is named") {
  const Result result = run({shared("models/vae-mnist-decoder/set.json"), "--require", "acc32"});
  CHECK(result.status == 1);
  CHECK(result.out == read(shared("models/vae-mnist-decoder/expected.cert.json")));
  CHECK_CONTAINS(result.err, "node 10 (conv_transpose): convT.acc needs 35 bits; 32 are allowed");
}

}  // namespace wai::test
