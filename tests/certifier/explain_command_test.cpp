// `explain`, as a user runs it.
#include <doctest/doctest.h>

#include "certifier/json/document.hpp"
#include "tests/support/program.hpp"

namespace wai::test {
namespace {

const std::string overflowing = fixture("audit-cases/int16-517-terms.whg1").string();

std::vector<json::Value> nodes_in(const json::Document& document) {
  return document.root().at("graphs").items().list().front().at("nodes").items().list();
}

TEST_CASE(
    "explain: its JSON has the certificate's intervals, from the model and from the certificate") {
  const Path set = fixture("corpus/sets/int_synth_acc32");
  const json::Document certificate(read(set / "expected.cert.json"));
  for (const Path& subject : {set, set / "expected.cert.json"}) {
    const Result result = run({"explain", subject.string(), "--format", "json"});
    REQUIRE(result.status == 0);
    const json::Document explained(result.out);
    REQUIRE(nodes_in(explained).size() == nodes_in(certificate).size());
    for (std::size_t i = 0; i < nodes_in(certificate).size(); ++i) {
      for (const json::Value interval : nodes_in(certificate)[i].at("intermediates").members()) {
        CHECK(nodes_in(explained)[i].at("intermediates").at(interval.key()).at("certified").raw() ==
              interval.raw());
      }
    }
  }
}

TEST_CASE("explain: the table marks the widest, and --node shows the arithmetic") {
  const std::vector<std::string> lines = lines_of(run({"explain", overflowing}).out);
  const auto widest = std::ranges::find_if(
      lines, [](const std::string& line) { return contains(line, "◀ widest"); });
  REQUIRE(widest != lines.end());
  for (const char* part : {"conv.acc", "33", "OVER 32", "fits 64"}) CHECK_CONTAINS(*widest, part);

  // 517 * 127 = 65659.
  const std::string why = run({"explain", overflowing, "--node", "0"}).out;
  for (const char* part : {"[-32768, 32767]", "Channel 0 of 1 sets the bound on conv.acc",
                           "65659 × -32768 + 0 × 32767 + 0 = -2151514112", "How the width grew"})
    CHECK_CONTAINS(why, part);
}

TEST_CASE(
    "explain: --tight gives attained <= proved <= certified, all equal where a sum reads an "
    "input") {
  const json::Document explained(run({"explain", overflowing, "--tight", "--format", "json"}).out);
  const json::Value sum = nodes_in(explained).front().at("intermediates").at("conv.acc");
  for (const char* figure : {"attained", "proved", "certified"})
    CHECK(sum.at(figure).at("lo").string() == "-2151514112");
}

TEST_CASE("explain: the last node of each set can be explained") {
  std::size_t explained = 0;
  for (const Path& set : entries_of(fixture("corpus/sets"))) {
    const json::Document certificate(read(set / "expected.cert.json"));
    const std::string role(
        certificate.root().at("graphs").items().list().front().at("name").string());
    const std::string last = std::to_string(nodes_in(certificate).size() - 1);
    const Result result = run({"explain", set.string(), "--node", role + ":" + last});
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK_CONTAINS(result.out, "Why node " + last);
    ++explained;
  }
  CHECK(explained > 3);
}

TEST_CASE("explain: bad usage is an error that says what there is") {
  CHECK_CONTAINS(run({"explain", overflowing, "--node", "1"}).err, "its nodes are 0 to 0");
  CHECK_CONTAINS(run({"explain", overflowing, "--node", "other:0"}).err, "the roles here are");
  CHECK_CONTAINS(run({"explain", overflowing, "--node", "-1x"}).err, "--node");
  CHECK_CONTAINS(run({"explain", fixture("example/cert.json").string(), "--tight"}).err,
                 "needs the weights");
}

TEST_CASE("explain and audit: the page needs no script and no network, and a name stays text") {
  const Scratch scratch;
  const std::string model = scratch.copy(overflowing, "<img src=x>.whg1").string();
  for (const Result& result : {run({"explain", model, "--format", "html"}),
                               run({"audit", model, "--target", "acc32", "--format", "html"})}) {
    for (const char* part : {"<script", "<img", "<link", "://", "url("})
      CHECK_FALSE(contains(result.out, part));
    for (const char* part : {"&lt;img src=x&gt;", R"(class="certified" style="--b:33")",
                             R"(class="limit" style="--b:32")", "<details"})
      CHECK_CONTAINS(result.out, part);
  }
}

}  // namespace
}  // namespace wai::test
