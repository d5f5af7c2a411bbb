#include "tests/reference/reference.hpp"
#include "tests/support/program.hpp"

namespace wai::test {

REFERENCE_CASE("every published vector and every vector of the corpus passes") {
  for (const char* path : {"published/rescale.jsonl", "corpus/ops-conformance", "stage"}) {
    const Result result = run({"conformance", shared(path)});
    CHECK_MESSAGE(result.status == 0, result.out);
  }
}

}  // namespace wai::test
