// `audit` and `targets`, as a user runs them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <sstream>

#include "certifier/json/document.hpp"
#include "tests/support/program.hpp"
#include "whg1/builder.hpp"

namespace wai::test {
namespace {

std::string audit_case(const std::string& name) {
  return fixture("audit-cases/" + name + ".whg1").string();
}

std::string write_graph(const Scratch& scratch, whg1::GraphBuilder builder) {
  write(scratch / "graph.whg1", text_of(std::move(builder).finish().joined()));
  return (scratch / "graph.whg1").string();
}

whg1::Conv dense(whg1::GraphBuilder& builder, const std::vector<std::int64_t>& weights,
                 std::int64_t multiplier, std::int64_t shift, whg1::Rounding rounding) {
  return {.requant = {.rounding = rounding,
                      .multiplier_spread = whg1::Spread::shared,
                      .multipliers = builder.single(multiplier, whg1::Width::i64),
                      .shifts = builder.single(shift, whg1::Width::i8)},
          .weights = builder.array(weights, whg1::Width::i16)};
}

// The trace of each decode that claims a value has that value in its node's interval.
std::size_t replay_witness(const std::string& model, const std::string& path) {
  const json::Document witness(read(path));
  const std::vector<json::Value> decodes = witness.root().is(json::Kind::array)
                                               ? witness.root().items().list()
                                               : std::vector{witness.root()};
  const std::vector<std::string> lines =
      lines_of(run({"run", model, "--input", path, "--trace"}).out);
  REQUIRE(lines.size() == decodes.size());
  for (std::size_t i = 0; i < decodes.size(); ++i) {
    if (!decodes[i].find("value")) continue;
    const json::Document trace(lines[i]);
    const json::Value node =
        trace.root().at("nodes").items().list().at(decodes[i].at("node").integer());
    const std::string_view key = decodes[i].at("key").string();
    const json::Value out = node.at("out").items().list().front();
    const auto interval =
        key == "tensor" ? out
                        : (key == "result" ? out.at("result") : node.at("intermediates").find(key));
    if (!interval) continue;
    const Range reached{interval->at("lo").integer_or_digits(),
                        interval->at("hi").integer_or_digits()};
    CHECK(reached.holds(decodes[i].at("value").integer_or_digits()));
  }
  return decodes.size();
}

struct Audited {
  int status = 0;
  std::string text;
  std::size_t decodes = 0;  // of all its witnesses, each replayed
};

// `target` may be followed by flags, and may name a file beside the model.
Audited audit_with_witnesses(const std::string& model, const std::string& target) {
  const Scratch scratch;
  const Result result =
      shell(fmt::format("wai-certify audit '{}' --target {} --format json --witness-dir '{}'",
                        model, target, (scratch / "w").string()),
            Path(model).parent_path());
  Audited audited{result.status, result.out + result.err};
  const json::Document report(result.out);
  for (const json::Value finding : report.root().at("findings").items()) {
    if (const auto path = finding.find("witness"))
      audited.decodes += replay_witness(model, std::string(path->string()));
  }
  return audited;
}

TEST_CASE("audit: each row of each cases.tsv has its outcome, and each witness replays") {
  for (const auto& [folder, count] : {std::pair<Path, std::size_t>("audit-cases", 23),
                                      {"target-cases", 71},
                                      {"report-cases", 33}}) {
    const std::vector<std::string> rows = lines_of(read(fixture(folder / "cases.tsv")));
    REQUIRE(rows.size() == count + 1);
    for (const std::string& row : std::span(rows).subspan(1)) {
      CAPTURE(row);
      std::istringstream cells(row);
      std::string graph;
      std::string target;
      std::string outcome;
      for (std::string* cell : {&graph, &target, &outcome}) std::getline(cells, *cell, '\t');
      const Audited audited = audit_with_witnesses(fixture(folder / graph).string(), target);
      CHECK_CONTAINS(outcome,
                     (std::array{"holds", "fails", "error", "undetermined"}.at(audited.status)));
      if (audited.status != 1) CHECK(audited.decodes == 0);
      if (contains(row, "needs a witness") ||
          (folder == "audit-cases" && outcome == "fails" && graph != "multiplier-33-bits.whg1"))
        CHECK(audited.decodes > 0);
    }
  }
}

TEST_CASE("audit: the direct construction reaches the exact extreme, through an offset") {
  const Scratch scratch;
  whg1::GraphBuilder builder;
  builder.input(600, {0, 65535}, {1, 1});
  builder.then(whg1::Rescale{
      {.bias_kind = whg1::BiasKind::pre,
       .shifts = builder.single(0, whg1::Width::i8),
       .biases = builder.array(std::vector<std::int64_t>(600, -32768), whg1::Width::i32)}});
  std::vector<std::int64_t> weights(600, 110);
  for (std::size_t i = 0; i < weights.size(); i += 3) weights[i] = -110;
  builder.then(dense(builder, weights, 1, 8, whg1::Rounding::floor), 1);
  const Audited audited = audit_with_witnesses(write_graph(scratch, std::move(builder)), "acc32");
  CHECK(audited.status == 1);
  CHECK_CONTAINS(audited.text,
                 "reaches -" + std::to_string(std::int64_t{110} * (400 * 32768 + 200 * 32767)));
  CHECK_CONTAINS(
      audited.text,
      "an accumulator of 33 bits, or a flush every 595 terms");  // (2^31 - 1) div (110 * 32768)
}

TEST_CASE("audit: a tie that one input in millions gives is steered to") {
  const Scratch scratch;
  whg1::GraphBuilder builder;
  builder.input(40, {-32768, 32767}, {1, 1});
  std::vector<std::int64_t> weights;
  for (std::int64_t i = 0; i < 40; ++i) weights.push_back(127 - 6 * i);
  builder.then(dense(builder, weights, 1, 24, whg1::Rounding::half_even), 1);
  const Audited audited =
      audit_with_witnesses(write_graph(scratch, std::move(builder)), "cmsis-nn-single");
  CHECK(audited.status == 1);
  CHECK_CONTAINS(audited.text, R"("rule":"rounding")");
}

TEST_CASE("audit: a state that builds up over decodes is a witness of several") {
  const Scratch scratch;
  whg1::GraphBuilder builder;
  const TensorId step = builder.input(1, {0, 1 << 27});
  const TensorId total = builder.input(1, {0, (std::int64_t{1} << 31) - 1});
  builder.graph().inputs.back().kind = whg1::InputKind::state;
  builder.node(whg1::Add{}, {step, total}, 1);
  const Audited audited = audit_with_witnesses(write_graph(scratch, std::move(builder)), "acc32");
  CHECK(audited.status == 1);
  CHECK(audited.decodes >= 16);
}

TEST_CASE("audit: a check that can refuse fails, and one that cannot holds") {
  for (const std::int64_t most : {1019, 1020}) {
    const Scratch scratch;
    whg1::GraphBuilder builder;
    builder.input(2, {0, 255});
    builder.set_policy(builder.then(dense(builder, {1, 3}, 1, 0, whg1::Rounding::floor), 1),
                       whg1::Policy::check, {0, most});
    const Audited audited = audit_with_witnesses(write_graph(scratch, std::move(builder)), "acc32");
    CHECK(audited.status == (most == 1020 ? 0 : 1));
    CHECK_CONTAINS(audited.text,
                   (most == 1020 ? "the standard's verdict is still no" : "check-policy"));
  }
}

TEST_CASE("audit: one window serves all multipliers, and a post bias is never passed unseen") {
  const Scratch scratch;
  whg1::GraphBuilder builder;
  builder.input(2, {1, 3});
  builder.then(whg1::Rescale{
      {.bias_kind = whg1::BiasKind::post,
       .multiplier_spread = whg1::Spread::per_channel,
       .multipliers = builder.array(std::vector<std::int64_t>{-201, 201}, whg1::Width::i32),
       .shifts = builder.single(0, whg1::Width::i8),
       .biases = builder.array(std::vector<std::int64_t>{700, -700}, whg1::Width::i32)}});
  const std::string graph = write_graph(scratch, std::move(builder));
  const auto status_with = [&](const std::string& requant, const std::string& tensor) {
    write(scratch / "t.json",
          R"({"operators": {"supported": ["rescale"]}, "modes": [{"requant": )" + requant +
              R"(}], "tensor": )" + tensor + "}");
    return run({"audit", graph, "--target", (scratch / "t.json").string()}).status;
  };
  CHECK(status_with(R"([{"multiplier": "z9", "shift": "z1", "rounding": ["floor"]}])",
                    R"("s16")") == 0);
  CHECK(status_with(R"([{"multiplier": "z8", "shift": "z1", "rounding": ["floor"]}])",
                    R"("s16")") == 3);
  CHECK(status_with(R"("software")", "[-700, 700]") == 0);
  CHECK(status_with(R"("software")", "[-499, 499]") == 3);
}

TEST_CASE("audit: a kernel is tried at its own shape where no square input fits") {
  const Scratch scratch;
  whg1::GraphBuilder builder;
  builder.graph().max_elements = 4 * 11 * 12;
  builder.input(4, {-32768, 32767});
  whg1::Conv conv =
      dense(builder, std::vector<std::int64_t>(4 * 11 * 12, 127), 1, 8, whg1::Rounding::floor);
  conv.rows.kernel = 11;
  conv.columns.kernel = 12;
  builder.then(conv, 1);
  CHECK(audit_with_witnesses(write_graph(scratch, std::move(builder)), "acc32").status == 1);
}

TEST_CASE("audit: the report says what it used and what it did not check") {
  const Result result = run({"audit", audit_case("floor-by-bias"), "--target", "tosa-int8"});
  for (const char* part :
       {"runs exactly on tosa-int8", "Floor as half_up", "No hardware was run", "Splitting a sum",
        "weight_abs_sum", "set_sha256: ", "target sha256: ", "headroom"}) {
    CHECK_CONTAINS(result.out, part);
  }
}

TEST_CASE(
    "audit: what a target does not state is undetermined, and an unsupported operator fails") {
  const Scratch scratch;
  const std::string tosa = run({"targets", "tosa-int8"}).out;
  const auto status_with = [&](std::string_view from, std::string_view to) {
    write(scratch / "t.json", replaced(tosa, from, to));
    const Result result =
        run({"audit", audit_case("floor-by-bias"), "--target", (scratch / "t.json").string()});
    CHECK_CONTAINS(result.out, "tosa-int8 (not the built-in one)");
    return result.status;
  };
  CHECK(status_with("level 8K", "a copy") == 0);
  for (const char* member :
       {R"("accumulator": "s32",)", R"("activation": "z8",)", R"("weight": "z8",)",
        R"("bias": "s32",)", R"("tensor": "s32",)", R"("conv", )"}) {
    CAPTURE(member);
    CHECK(status_with(member, "") == 3);
  }
  CHECK(status_with(R"("supported")", R"("unsupported")") == 1);
}

TEST_CASE("targets: each built-in prints as a file that gives the same outcome") {
  const Scratch scratch;
  const std::vector<std::string> lines = lines_of(run({"targets"}).out);
  CHECK(lines.size() == 15);
  for (const std::string& line : lines) {
    const std::string name = line.substr(0, line.find(' '));
    REQUIRE(run({"targets", name, "-o", (scratch / "t.json").string()}).status == 0);
    CHECK(run({"audit", audit_case("pair-sum"), "--target", (scratch / "t.json").string()}).out ==
          run({"audit", audit_case("pair-sum"), "--target", name}).out);
  }
  CHECK_CONTAINS(run({"targets", "ethos-u58"}).err, "did you mean");
  CHECK_CONTAINS(run({"audit", audit_case("pair-sum"), "--target", "tosa_int8"}).err,
                 "did you mean tosa-int8");
}

TEST_CASE("targets: a mistake in a file is named by its pointer") {
  const Scratch scratch;
  for (const auto& [text, place] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"tensors": "s32"})", "/tensors"},
           {R"({"tensor": "s257"})", "/tensor"},
           {R"({"tensor": "s0"})", "/tensor"},
           {R"({"tensor": [2, 1]})", "/tensor"},
           {R"({"tensor": [0, 1.0]})", "/tensor/1"},
           {R"({"modes": []})", "/modes"},
           {R"({"modes": [{"acumulator": "s32"}]})", "/modes/0/acumulator"},
           {R"({"modes": [{"overflow": "clip"}]})", "/modes/0/overflow"},
           {R"({"modes": [{"partial": {"terms": 0, "range": "s8"}}]})", "/modes/0/partial/terms"},
           {R"({"modes": [{"requant": "hardware"}]})", "/modes/0/requant"},
           {R"({"modes": [{"requant": [{"rounding": ["up"]}]}]})", "/modes/0/requant/0/rounding/0"},
           {R"({"modes": [{"kinds": ["pointwise"]}]})", "/modes/0/kinds/0"},
           {R"({"modes": [{"kinds": []}]})", "/modes/0/kinds"},
           {R"({"modes": [{"limits": {"term": 1}}]})", "/modes/0/limits/term"},
           {R"({"limits": {"transposed_stride": [2, 2]}})", "/limits/transposed_stride/0"},
           {R"({"assumptions": "none"})", "/assumptions"},
           {R"({"by_type": "yes"})", "/by_type"},
           {R"({"modes": [{"requant": [{"shift": [128, 200]}]}]})", "/modes/0/requant/0/shift"},
           {R"({"limits": {"strides": 1}})", "/limits/strides"},
           {R"({"operators": {"supported": ["conv2d"]}})", "/operators/supported/0"},
           {R"({"operators": {"supported": ["add"], "unsupported": ["add"]}})",
            "/operators/unsupported/0"},
           {R"({"profile": "acc32", "tensor": "s8"})", "/tensor"}}) {
    write(scratch / "t.json", text);
    const Result result =
        run({"audit", audit_case("pair-sum"), "--target", (scratch / "t.json").string()});
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, "t.json");
    CHECK_CONTAINS(result.err, place);
  }
}

TEST_CASE("audit: a certificate alone is at best undetermined, unless it is trusted") {
  const Scratch scratch;
  const auto status_of = [&](const std::string& graph, const std::string& target, bool trusted) {
    run({audit_case(graph), "-o", (scratch / "c.json").string()});
    std::vector<std::string> words{"audit", (scratch / "c.json").string(), "--target", target};
    if (trusted) words.emplace_back("--no-model");
    const Result result = run(words);
    CHECK_CONTAINS(result.out, "unverified");
    return result.status;
  };
  CHECK(status_of("int16-516-terms", "acc32", false) == 3);
  CHECK(status_of("int16-516-terms", "acc32", true) == 0);
  CHECK(status_of("int16-517-terms", "acc32", true) == 3);
  CHECK(status_of("saturate-past-32-bits", "acc32", true) == 3);
  CHECK(status_of("multiplier-33-bits", "acc32", true) == 1);
  CHECK(status_of("float-1040-terms", "fp32", true) == 0);
  CHECK(status_of("float-1041-terms", "fp32", true) == 3);
  CHECK(status_of("pair-sum", "x86-vnni", true) == 0);
  CHECK(status_of("pair-sum", "x86-avx2", true) == 3);
  CHECK(status_of("multiplier-33-bits", "tosa-int8", true) == 3);

  write(scratch / "c.json",
        replaced(read(scratch / "c.json"), R"("acc32":false)", R"("acc32":true)"));
  const Result forged =
      run({"audit", (scratch / "c.json").string(), "--target", "acc32", "--no-model"});
  CHECK(forged.status == 1);
  CHECK_CONTAINS(forged.out, "contradicts itself");
}

TEST_CASE("audit: --certificate fails for another model's certificate, whatever the model does") {
  const std::string own = fixture("example/cert.json").string();
  CHECK(run({"audit", fixture("example").string(), "--target", "acc32", "--certificate", own})
            .status == 0);
  const Result other =
      run({"audit", audit_case("pair-sum"), "--target", "acc32", "--certificate", own});
  CHECK(other.status == 1);
  CHECK_CONTAINS(lines_of(other.out).front(), "is not the model's own");
  CHECK(run({"audit", own, "--target", "acc32", "--certificate", own}).status == 2);
  CHECK(run({"audit", audit_case("pair-sum"), "--target", "acc32", "--certificate",
             audit_case("pair-sum")})
            .status == 2);
  CHECK(run({"audit", audit_case("pair-sum"), "--target", "acc32", "--no-model"}).status == 2);
}

TEST_CASE(
    "audit: one seed gives one report on any number of cores, and the time limit is owned up to") {
  const std::string command =
      "wai-certify audit " + audit_case("half-even") + " --target ethos-u85 --format json --seed 7";
  const Result both = shell(command);
  CHECK(both.status == 1);
  CHECK(both.out == shell("taskset -c \"$(taskset -pc $$ | grep -oE '[0-9]+$')\" " + command).out);
  const Result hurried = shell(command + " --time-limit 0");
  CHECK(hurried.status == 3);
  CHECK_CONTAINS(hurried.out, "The time limit ended the work early");
  CHECK(shell(command + " --time-limit soon").status == 2);
}

}  // namespace
}  // namespace wai::test
