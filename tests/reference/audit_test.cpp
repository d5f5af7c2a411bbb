// The audit on the reference models. The figures are those that the reference data's notes give.
#include "certifier/json/document.hpp"
#include "tests/reference/reference.hpp"
#include "tests/support/program.hpp"
#include "tests/support/small_network.hpp"

namespace wai::test {
namespace {

// A sanitizer makes these take minutes, and the small networks cover the same code.
bool too_slow() { return reference_missing() || cases(10) < 10; }

Result audit_of(const std::string& model, const std::string& target) {
  return run({"audit", shared(model).string(), "--target", target, "--format", "json",
              "--time-limit", "3600"});
}

TEST_CASE("audit: the trained networks are settled, as tightly as the prototype did" *
          doctest::skip(too_slow())) {
  struct Row {
    const char* model;
    std::size_t node;
    const char* key;
    int proved;
    int attained;
    int status;
  };
  for (const Row& row : {Row{"espcn-x3.whg1", 6, "conv.acc", 29, 24, 0},
                         {"vae-mnist-decoder", 10, "convT.acc", 28, 19, 0},
                         {"false-alarm", 6, "convT.acc", 29, 23, 0},
                         {"true-overflow", 6, "convT.acc", 39, 34, 1}}) {
    INFO(std::string(row.model));
    const Result result = audit_of(std::string("models/") + row.model, "acc32");
    CHECK(result.status == row.status);
    const json::Document report(result.out);
    const json::Value sum = report.root()
                                .at("graphs")
                                .items()
                                .list()
                                .front()
                                .at("nodes")
                                .items()
                                .list()
                                .at(row.node)
                                .at("intermediates")
                                .at(row.key);
    CHECK(sum.at("proved").at("bits").integer_or_digits() <= row.proved);
    CHECK(sum.at("attained").at("bits").integer_or_digits() >= row.attained);
  }
}

TEST_CASE(
    "audit: an MLPerf Tiny model fails only where it is rounded otherwise or summed in pairs" *
    doctest::skip(too_slow())) {
  for (const std::string& line : lines_of(run({"targets"}).out)) {
    const std::string target = line.substr(0, line.find(' '));
    CAPTURE(target);
    CHECK(audit_of("models/dscnn-keywords.whg1", target).status ==
          (target == "cmsis-nn" || target == "tflite-reference" || target == "xnnpack-fp32" ||
                   target == "x86-avx2"
               ? 1
               : 0));
  }
}

REFERENCE_CASE("audit: the published certificate cannot be settled without its weights") {
  const Result result = audit_of("published/int_synth.cert.json", "acc32");
  CHECK(result.status == 3);
  for (const char* part :
       {"node 6", "33 bits", "every 29 terms", "the standard's verdict is no", "only the weights"})
    CHECK_CONTAINS(result.out, part);
}

// Both graphs meet acc32. The first has only rescales and muls of a few bits, and the second a
// stride past the target's limit of 8192.
REFERENCE_CASE("audit: counts in the billions are answered") {
  const std::string channels = "corpus/extremes/four-billion-channels.whg1";
  const std::string stride = "corpus/extremes/four-billion-stride.whg1";
  CHECK(audit_of(channels, "acc32").status == 0);
  CHECK(audit_of(channels, "ethos-u85").status == 0);
  CHECK(audit_of(stride, "acc32").status == 0);
  CHECK(audit_of(stride, "ethos-u85").status == 1);
}

}  // namespace
}  // namespace wai::test
