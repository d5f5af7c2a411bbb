#include "tests/reference/reference.hpp"
#include "tests/support/program.hpp"
#include "tests/support/true_certificates.hpp"

namespace wai::test {

REFERENCE_CASE("check holds for the index and for the trained models") {
  const Result index = run({"check", shared("corpus/ops-conformance")});
  CHECK(index.status == 0);
  CHECK_CONTAINS(index.out, "26 sets and 44 graphs");
  const Result models = run({"check", shared("models")});
  CHECK(models.status == 0);
  CHECK_CONTAINS(models.out, "8 sets");
}

REFERENCE_CASE("the published certificate is consistent, and misses acc32") {
  const Path published = shared("published/int_synth.cert.json");
  CHECK(run({"check", published}).status == 3);
  CHECK(run({"check", published, "--no-model"}).status == 0);
  CHECK(run({"check", published, "--no-model", "--require", "acc32"}).status == 1);
  CHECK(run({"check", published, "--set", shared("published/twin")}).status == 1);
}

REFERENCE_CASE("every true certificate is consistent") {
  std::size_t count = 0;
  for (const char* folder : {"corpus", "models", "published"})
    count += check_true_certificates(shared(folder));
  MESSAGE(count, " true certificates");
  CHECK(count >= 2643);
}

}  // namespace wai::test
