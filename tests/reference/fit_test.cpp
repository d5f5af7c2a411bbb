// `fit` on the reference models. The caps are those that the specification gives.
#include <fmt/format.h>

#include <random>

#include "certifier/json/document.hpp"
#include "tests/reference/reference.hpp"
#include "tests/support/program.hpp"

namespace wai::test {
namespace {

// Each change as "tensor:hi", with "!" after one that is not harmless.
std::vector<std::string> changes_in(const json::Document& report) {
  std::vector<std::string> changes;
  for (const json::Value change : report.root().at("changes").items()) {
    changes.push_back(fmt::format("{}:{}{}", change.at("tensor").integer(),
                                  change.at("hi").string(),
                                  change.at("harmless").boolean() ? "" : "!"));
  }
  return changes;
}

Result fit_of(const std::string& model, const std::string& flags, const Path& folder) {
  return shell(fmt::format("wai-certify fit '{}' -o out --format json --time-limit 3600 {}",
                           shared("models/" + model).string(), flags),
               folder);
}

REFERENCE_CASE("fit: the false alarms meet acc32 with at most two harmless changes") {
  const Scratch scratch;
  for (const char* model : {"espcn-x3.whg1", "vae-mnist-decoder", "false-alarm"}) {
    INFO(model);
    const std::vector<std::string> changes =
        changes_in(json::Document(fit_of(model, "", scratch.path()).out));
    CHECK(changes.size() <= 2);
    for (const std::string& change : changes) CHECK(!change.ends_with('!'));
    CHECK(shell("wai-certify out --require acc32", scratch.path()).status == 0);
    CHECK(fit_of(model, "--check", scratch.path()).status == 0);
  }
}

REFERENCE_CASE("fit: a true overflow is cut where Gaussian samples do not reach") {
  const Scratch scratch;
  CHECK(fit_of("true-overflow", "--witness-dir w", scratch.path()).status == 1);
  CHECK(shell("ls w/*.json && ! ls out", scratch.path()).status == 0);
  std::mt19937 engine(1);
  std::string data;
  for (int i = 0; i < 64 * 4 * 4; ++i)
    data += fmt::format(
        "{}{}", i == 0 ? "" : ",",
        std::clamp(std::lround(std::normal_distribution(0.0, 24.0)(engine)), -128L, 127L));
  write(scratch / "samples.json", R"({"inputs": [{"shape": [64, 4, 4], "data": [)" + data + "]}]}");
  const json::Document report(
      fit_of("true-overflow", "--allow-change --samples samples.json", scratch.path()).out);
  CHECK(changes_in(report) == std::vector<std::string>{"4:768880!", "6:836247!"});
  CHECK(report.root().at("samples").at("differing").integer() == 0);
}

REFERENCE_CASE("fit: espcn-x3 is cut to the 65,536 values that ethos-u55 multiplies") {
  const Scratch scratch;
  CHECK(changes_in(json::Document(
            fit_of("espcn-x3.whg1", "--target ethos-u55 --allow-change", scratch.path()).out)) ==
        std::vector<std::string>{"4:65535!", "6:65535!"});
}

}  // namespace
}  // namespace wai::test
