// What an audit's report says beside its outcome.
#include <doctest/doctest.h>

#include "certifier/json/document.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/program.hpp"
#include "tests/support/small_network.hpp"

namespace wai::test {
namespace {

constexpr std::array formats{"text", "json", "github", "sarif", "junit", "markdown", "html"};

std::string report_of(const std::string& folder, const std::string& words) {
  return shell("wai-certify audit " + words, fixture(folder)).out;
}

std::string headline_of(const std::string& folder, const std::string& words) {
  return lines_of(report_of(folder, words)).at(0);
}

// "rule:key" of each finding.
std::vector<std::string> causes_in(const std::string& report) {
  std::vector<std::string> causes;
  const json::Document document(report);
  for (const json::Value finding : document.root().at("findings").items()) {
    causes.push_back(std::string(finding.at("rule").string()) + ":" +
                     std::string(json::text_at(finding, "key")));
  }
  return causes;
}

Result audit_of(whg1::GraphBuilder builder, const std::string& words,
                const std::string& target = "") {
  const Scratch scratch;
  write(scratch / "g.whg1", text_of(std::move(builder).finish().joined()));
  write(scratch / "t.json", target);
  return shell("wai-certify audit g.whg1 " + words, scratch.path());
}

whg1::GraphBuilder dense(Range input, const std::vector<std::int64_t>& weights,
                         const whg1::Requant::Channel& rq) {
  whg1::GraphBuilder builder;
  builder.input(weights.size(), input);
  builder.then(
      whg1::Conv{.requant = requant_of(builder, rq), .weights = array_of(builder, weights)}, 1);
  return builder;
}

TEST_CASE("audit: each finding of wording.tsv says what it should") {
  const auto said = [](const std::string& graph, const std::string& target) {
    return report_of("report-cases", "wording-" + graph + ".whg1 --target " + target);
  };
  CHECK(causes_in(said("1-floor", "floor-8-bit-input.json --format json")) ==
        std::vector<std::string>{"requant-input:rq.t"});
  CHECK_CONTAINS(lines_of(said("2-nearest-mode", "cmsis-nn")).at(0),
                 "a sum overflows the accumulator");
  CHECK(causes_in(said("3-bias", "tosa-int8 --format json")) ==
        std::vector<std::string>{"bias:rq.b"});
  CHECK(causes_in(said("4-nothing-claimed", "fp32 --format json")) ==
        std::vector<std::string>{"nothing-claimed:"});
  CHECK_CONTAINS(said("4-nothing-claimed", "fp32"), "It is not known");
  CHECK_CONTAINS(lines_of(said("5-rewrite", "tosa-int8")).at(0),
                 "only if the compiler makes the rewrites");
  CHECK_CONTAINS(said("6-sum-of-squares", "acc32"), "l2.T reaches 2153888101");
  const std::string of_bytes = said("7-unsigned", "sum-in-8-bits.json");
  CHECK_CONTAINS(of_bytes, "256 (9 bits), outside u8");
  CHECK_CONTAINS(of_bytes, "an accumulator of 9 bits");
  CHECK_FALSE(contains(of_bytes, " 10 "));
}

TEST_CASE("audit: no flush is advised where the terms alone fit") {
  for (const char* target : {"tosa-int8", "acc32"}) {
    const std::string report =
        report_of("report-cases", std::string("sum-one-below-the-least.whg1 --target ") + target);
    CHECK_CONTAINS(report, "the terms alone fit");
    CHECK_FALSE(contains(report, "flush"));
  }
}

TEST_CASE("audit: every format has the assumptions, the mode, the rounding and each rewrite") {
  for (const std::string format : formats) {
    CAPTURE(format);
    for (const std::string graph : {"tie-matters", "tie-out-of-reach", "floor-on-nearest"}) {
      const std::string report =
          report_of("target-cases", graph + ".whg1 --target ties-unknown.json --format " + format);
      CHECK_CONTAINS(report, "The width of the bias is a guess.");
      CHECK_CONTAINS(report, "Table 7 is taken to cover every revision of the chip.");
    }
    const std::string report =
        report_of("audit-cases", "window-offset.whg1 --target tosa-int8 --format " + format);
    for (const char* part :
         {"only if the compiler", "rewrite at node 0: An equal multiplier",
          "rewrite at node 0: Activations offset", "mode 1 (z8 × z8 → s32) with the rounding half"})
      CHECK_CONTAINS(report, part);
    CHECK_FALSE(contains(
        report_of("target-cases", "no-tie-occurs.whg1 --target tosa-int8 --format " + format),
        "rewrite"));
  }
  CHECK_CONTAINS(
      report_of("target-cases", "tie-matters.whg1 --target ties-unknown.json --format json"),
      R"("assumptions":["The width of the bias is a guess.",)");
}

TEST_CASE("audit: an assumption stays text") {
  const std::string target =
      R"({"profile": "acc32", "assumptions": ["a\n::error::b <i> \u001b[31m"]})";
  for (const std::string format : formats) {
    CAPTURE(format);
    const Result result =
        audit_of(dense({0, 1}, {1}, {}), "--target t.json --format " + format, target);
    CHECK(result.status == 0);
    CHECK_FALSE(contains(result.out, "\n::error"));
    CHECK_FALSE(contains(result.out, "\x1b"));
    if (format == "html" || format == "junit") CHECK_CONTAINS(result.out, "&lt;i&gt;");
  }
}

TEST_CASE("audit: a rewrite is used only where the model cannot hold without") {
  // The first mode would need an offset, and the second takes the input as it is.
  CHECK(causes_in(audit_of(dense({1, 256}, {3}, {1, 2, whg1::Rounding::half_up}),
                           "--target tosa-int16 --format json")
                      .out) == std::vector<std::string>{"exact:"});
  // The first entry would need another shift.
  CHECK(causes_in(audit_of(dense({0, 255}, {1}, {1, 2, whg1::Rounding::half_up}),
                           "--target tosa-int8 --format json")
                      .out) == std::vector<std::string>{"exact:"});

  // x - x is 0, which only the linear proof sees. One interval for each channel would need an
  // offset.
  whg1::GraphBuilder builder;
  builder.input(1, {0, 100});
  builder.then(
      whg1::Conv{
          .out_channels = 2, .requant = requant_of(builder), .weights = array_of(builder, {1, 1})},
      2);
  builder.then(whg1::Conv{.requant = requant_of(builder), .weights = array_of(builder, {1, -1})},
               1);
  builder.then(whg1::Conv{.requant = requant_of(builder), .weights = array_of(builder, {1})}, 1);
  CHECK(causes_in(audit_of(builder, "--target x86-vnni --format json").out) ==
        std::vector<std::string>{"exact:"});
  // That stays so when a later node fails.
  builder.then(whg1::Conv{.requant = requant_of(builder), .weights = array_of(builder, {1000})}, 1);
  const std::string refuted = audit_of(builder, "--target x86-vnni").out;
  CHECK_CONTAINS(refuted, "does not run exactly");
  CHECK(refuted.find("rewrite at") == std::string::npos);
}

TEST_CASE("audit: a sibling target is named only if it holds") {
  CHECK_CONTAINS(headline_of("target-cases", "8-bit-types.whg1 --target cmsis-nn"),
                 "It would hold on cmsis-nn-single.");
  CHECK_CONTAINS(headline_of("target-cases", "left-shift-outside.whg1 --target cmsis-nn-single"),
                 "It would hold on cmsis-nn.");
  CHECK_CONTAINS(headline_of("target-cases", "needs-a-bias.whg1 --target tosa-int8 --no-rewrites"),
                 "It would hold with a compiler's rewrites.");
  CHECK_FALSE(
      contains(report_of("target-cases", "depthwise-16.whg1 --target cmsis-nn"), "would hold"));
  CHECK_FALSE(contains(report_of("target-cases", "dense-16.whg1 --target cmsis-nn"), "would hold"));
}

TEST_CASE("audit: a sum that only the target forms comes with its element and terms") {
  const std::string pair = report_of("audit-cases", "pair-sum.whg1 --target x86-avx2");
  CHECK_CONTAINS(pair, "in output element [0, ");
  CHECK_CONTAINS(pair, "125 × 255 at [0, ");
  CHECK_CONTAINS(pair, "76 × 255 at [2, ");
  CHECK_CONTAINS(report_of("report-cases", "zero-point-pair.whg1 --target x86-avx2"),
                 "101 × 255 at [0, ");
  // The model's accumulator has the bias, and this one does not.
  const Result result = audit_of(
      dense({0, 70000}, {127, 127}, {.pre_bias = -5000000}), "--target t.json",
      R"({"modes": [{"activation": "s32", "weight": "s8", "accumulator": "s25", "overflow": "wrap", "requant": "software"}], "operators": "software"})");
  CHECK_CONTAINS(result.out, "the finished sum without the bias reaches 17780000");
  CHECK_CONTAINS(result.out, "127 × 70000 at [1, ");
}

TEST_CASE("audit: the headline names the first cause on the data's way") {
  // The multiplier is refuted by a constant, and the pair only by a search.
  const std::string target =
      R"({"modes": [{"activation": "u8", "weight": "s8", "accumulator": "s32", "bias": "s8", "partial": {"terms": 2, "range": "s16"},
      "requant": [{"multiplier": "u2", "shift": [0, 9], "rounding": ["floor"]}]}], "operators": "software"})";
  const Result result =
      audit_of(dense({0, 255}, {125, 76}, {.multiplier = 77, .shift = 9, .pre_bias = 999}),
               "--target t.json", target);
  CHECK_CONTAINS(lines_of(result.out).at(0), "a few products overflow");
}

TEST_CASE("audit: a product of two tensors is inside the claim of hardware that only sums") {
  const auto status_of = [](Range x, Range y, const std::string& target) {
    whg1::GraphBuilder builder;
    const TensorId first = builder.input(1, x, {2, 2});
    const TensorId second = builder.input(1, y, {2, 2});
    builder.node(whg1::Gram{.requant = requant_of(builder)}, {first, second}, 1);
    return audit_of(std::move(builder), "--target " + target).status;
  };
  CHECK(status_of({0, 2048}, {0, 2048}, "fp32") == 0);
  CHECK(status_of({0, 2048}, {0, 2049}, "fp32") == 1);
  CHECK(status_of({0, 255}, {-128, 127}, "x86-vnni") == 0);
  CHECK(status_of({-128, 127}, {0, 255}, "x86-vnni") == 0);
  CHECK(status_of({0, 255}, {0, 255}, "x86-vnni") == 3);
  for (const std::string& pairs :
       {std::string("x86-avx2"), fixture("release/targets/x86-avx2.json").string()}) {
    CHECK(status_of({0, 255}, {-64, 64}, pairs) == 0);
    CHECK(status_of({0, 255}, {-64, 65}, pairs) == 3);
  }
}

TEST_CASE("audit: a mul is judged by the products that its inputs can have") {
  // Below 98304, half_even and half_up part only at 32768, whose factors are powers of two.
  const auto status_of = [](Range x, Range y) {
    whg1::GraphBuilder builder;
    const TensorId first = builder.input(1, x, {1, 1});
    const TensorId second = builder.input(1, y, {1, 1});
    builder.node(whg1::Mul{requant_of(builder, {1, 16, whg1::Rounding::half_even})},
                 {first, second}, 1);
    return audit_of(std::move(builder), "--target tosa-int8").status;
  };
  CHECK(status_of({0, 255}, {0, 255}) == 0);
  CHECK(status_of({0, 255}, {0, 300}) == 1);
  CHECK(status_of({0, 16000}, {0, 5}) == 1);
}

// So many channels that the proof lets them share one interval.
TEST_CASE("audit: a mul's first channel does not speak for others with wider inputs" *
          doctest::skip(cases(10) < 10)) {
  constexpr std::uint32_t channels = 40000;
  std::vector<std::int64_t> multipliers(channels);
  for (std::size_t i = 0; i < channels; ++i) multipliers[i] = i % 2;
  whg1::GraphBuilder builder;
  builder.input(channels, {0, 15}, {1, 1});
  const TensorId x = builder.then(whg1::Rescale{{.multiplier_spread = whg1::Spread::per_channel,
                                                 .multipliers = array_of(builder, multipliers),
                                                 .shifts = builder.single(0, whg1::Width::i8)}});
  builder.node(whg1::Mul{requant_of(builder, {1, 1, whg1::Rounding::half_even})}, {x, x}, channels);
  CHECK(audit_of(std::move(builder), "--target tosa-int8").status == 1);
}

TEST_CASE("audit: nothing is refuted by a value that a saturating accumulator would clip first") {
  const std::string target =
      R"({"modes": [{"activation": "u8", "weight": "s9", "accumulator": "s16", "overflow": "saturate", "bias": "s32",
        "requant": [{"multiplier": "u31", "shift": [0, 62], "rounding": ["floor"], "input": "s16"}]}], "operators": "software"})";
  // The last conv's activations are 2x - x, which one interval for each channel does not fit into
  // u8.
  whg1::GraphBuilder loose;
  loose.input(1, {0, 255});
  loose.then(
      whg1::Conv{
          .out_channels = 2, .requant = requant_of(loose), .weights = array_of(loose, {1, 1})},
      2);
  loose.then(whg1::Conv{.requant = requant_of(loose), .weights = array_of(loose, {2, -1})}, 1);
  loose.then(whg1::Conv{.requant = requant_of(loose, {1, 7}), .weights = array_of(loose, {255})});
  loose.set_policy(loose.last(), whg1::Policy::saturate, {0, 255});
  CHECK(audit_of(std::move(loose), "--target t.json", target).status == 0);

  // Where a window clips depends on where it lies, which no target says.
  CHECK(audit_of(dense({0, 255}, {255}, {1, 7}), "--target t.json",
                 replaced(target, R"("accumulator": "s16")", R"("accumulator": "z16")"))
            .status == 3);

  whg1::GraphBuilder gram;
  const TensorId y = gram.input(1, {0, 255}, {2, 2});
  gram.set_policy(gram.node(whg1::Gram{.requant = requant_of(gram, {1, 7})}, {y, y}, 1),
                  whg1::Policy::saturate, {0, 255});
  CHECK(audit_of(std::move(gram), "--target t.json", target).status == 3);
}

TEST_CASE("audit: a bias that is too large with any offset fails, though the graph is never run") {
  CHECK(audit_of(dense({300, 400}, {127}, {.pre_bias = int64_max}), "--target tosa-int8").status ==
        1);
}

TEST_CASE("audit: a saturating accumulator is refuted by terms of both signs") {
  // Only a sum that is barely past the end leaves enough of the other sign to be seen.
  whg1::GraphBuilder builder =
      dense({-100, 100}, std::vector<std::int64_t>(60, 10), {1, 7, whg1::Rounding::half_up});
  builder.set_policy(builder.last(), whg1::Policy::saturate, {-127, 127});
  const Result result = audit_of(std::move(builder),
                                 "--target " + fixture("target-cases/saturating-16.json").string());
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.out, "clipped there");
  CHECK_CONTAINS(audit_of(dense({0, 255}, {-127, -127}, {1, 4, whg1::Rounding::half_up}),
                          "--target " + fixture("target-cases/saturating-16.json").string())
                     .out,
                 "2 nonzero terms, each a weight × an activation: -127 × 255");
}

TEST_CASE("audit: the witness of a saturating accumulator goes wrong in the order of the weights") {
  // With 255 everywhere, it would go wrong only if the negative terms came first.
  const std::vector<std::int64_t> weights{80, 80, -120, -120};
  whg1::GraphBuilder builder = dense({0, 255}, weights, {1, 5});
  builder.graph().inputs.front().max_size = {1, 1};
  builder.set_policy(builder.last(), whg1::Policy::saturate, {-127, 127});
  const Result result =
      audit_of(std::move(builder), "--witness-dir w -o report --target " +
                                       fixture("target-cases/saturating-16.json").string() +
                                       "; cat w/*accumulator.json");
  const json::Document witness(result.out);
  const std::vector<json::Value> data =
      witness.root().at("inputs").items().list().at(0).at("data").items().list();
  std::int64_t exact = 0;
  std::int64_t held = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::int64_t term = weights[i] * data.at(i).integer_or_digits();
    exact += term;
    held = std::clamp<std::int64_t>(held + term, -32768, 32767);
  }
  CHECK(std::clamp<std::int64_t>(held >> 5, -127, 127) !=
        std::clamp<std::int64_t>(exact >> 5, -127, 127));
}

TEST_CASE("audit: the witness of an input that wraps is one whose sign changes") {
  // At shift 13 the kernel takes 13 bits. The greatest sum, 9000, would wrap to 808.
  whg1::GraphBuilder builder = dense({0, 100}, {50, 40}, {1073741825, 13, whg1::Rounding::half_up});
  builder.set_policy(builder.last(), whg1::Policy::saturate, {-128, 127});
  const json::Document report(
      audit_of(std::move(builder), "--target cmsis-nn-single --format json").out);
  const json::Value finding = report.root().at("findings").items().list().at(0);
  CHECK(finding.at("rule").string() == "requant-input");
  CHECK(Range{4096, 8191}.holds(finding.at("actual").integer_or_digits()));
}

TEST_CASE("audit: a mode that says nothing of its requantiser does not leave that to software") {
  const std::string mode =
      R"({"operators": {"supported": ["conv"]}, "tensor": "s32",
      "modes": [{"activation": "s8", "weight": "s8", "accumulator": "s32", "bias": "s32")";
  CHECK(audit_of(dense({0, 99}, {3}, {5, 2}), "--target t.json",
                 mode + R"(, "requant": "software"}]})")
            .status == 0);
  CHECK(audit_of(dense({0, 99}, {3}, {5, 2}), "--target t.json", mode + "}]}").status == 3);
}

TEST_CASE("audit: the entry that takes the value is the one that the headline speaks of") {
  CHECK_CONTAINS(headline_of("target-cases", "needs-a-bias.whg1 --target tosa-int8 --no-rewrites"),
                 "rounds to a different result");
}

TEST_CASE("targets: a built-in name that is also a file is an error, and a folder does no harm") {
  const Scratch scratch;
  const std::string audit =
      "wai-certify audit " + fixture("audit-cases/pair-sum.whg1").string() + " --target ";
  write(scratch / "x86-vnni", run({"targets", "x86-avx2"}).out);
  write(scratch / "acc32/notes", "");
  const Result both = shell(audit + "x86-vnni", scratch.path());
  CHECK(both.status == 2);
  CHECK_CONTAINS(both.err, "./x86-vnni");
  CHECK(shell(audit + "./x86-vnni", scratch.path()).status == 1);
  CHECK(shell(audit + "acc32", scratch.path()).status == 0);
}

}  // namespace
}  // namespace wai::test
