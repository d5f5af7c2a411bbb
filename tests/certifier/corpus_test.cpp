// The subset of the reference corpus in fixtures/. The counts show that none of it is passed over.
#include "tests/support/corpus.hpp"

#include <doctest/doctest.h>

namespace wai::test {

TEST_CASE("each vector gives its certificate, or is refused with its code") {
  CHECK(check_vector_certificates(fixture("corpus")) == 715);
}

TEST_CASE("each model gives its certificate") {
  CHECK(check_model_certificates(fixture("corpus/sets")) == 10);
  CHECK(check_model_certificates(fixture("corpus/edges")) == 16);
  CHECK(check_model_certificates(fixture("corpus/stress")) == 15);
  CHECK(check_model_certificates(fixture("corpus/extremes")) == 3);
}

TEST_CASE("each refused set is refused for the reason in its name") {
  CHECK(check_refused_sets(fixture("corpus/refused-sets")) == 18);
}

TEST_CASE("--emit-graphs writes the graphs of the index") {
  CHECK(check_emitted_graphs(fixture("corpus")) == 13);
}

}  // namespace wai::test
