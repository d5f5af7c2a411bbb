// Canonical JSON, and the members of a certificate. Each expected text is worked out from the
// specification.
#include "report/certificate.hpp"

#include <doctest/doctest.h>

#include "report/json_writer.hpp"
#include "report/verdict.hpp"
#include "tests/support/files.hpp"
#include "whg1/builder.hpp"

namespace wai::test {
namespace {

using bounds::Number;
using bounds::Profile;
using whg1::GraphBuilder;
using whg1::Policy;
using whg1::Width;

constexpr Range byte_values{-128, 127};
constexpr Range past_32_bits{0, std::int64_t{1} << 31U};

// The roles are a, b and so on, and each graph's digest is its role 64 times.
report::Certificate certificate_of(std::vector<GraphBuilder> graphs) {
  report::Certificate certificate{"cap", "low/1", "digest"};
  for (GraphBuilder& builder : graphs) {
    const std::string role(1, static_cast<char>('a' + certificate.roles.size()));
    const whg1::Pieces file = std::move(builder).finish();
    const whg1::LoadedGraph loaded = whg1::load_graph(file);
    report::CertifiedGraph graph{
        std::string(64, role[0]), {}, loaded.graph.scalars, bounds::bound_graph(loaded)};
    for (const whg1::Input& input : loaded.graph.inputs)
      graph.inputs.push_back(
          {input.tensor, loaded.graph.tensors[input.tensor].range, input.max_size});
    certificate.roles.push_back({role, std::make_shared<report::CertifiedGraph>(graph)});
  }
  return certificate;
}

std::string written(const std::vector<GraphBuilder>& graphs) {
  return canonical_text(certificate_of(graphs));
}

GraphBuilder chain(Range input, const std::vector<whg1::Operator>& ops) {
  GraphBuilder graph;
  graph.input(1, input, {2, 3});
  for (const whg1::Operator& op : ops) graph.then(op);
  return graph;
}

GraphBuilder one_weight(Range input, std::int64_t weight) {
  GraphBuilder graph = chain(input, {});
  graph.then(whg1::Conv{.requant = {.shifts = graph.single(0, Width::i8)},
                        .weights = graph.single(weight, Width::i64)});
  return graph;
}

std::string failure_of(const std::vector<GraphBuilder>& graphs) {
  const std::string text = written(graphs);
  const std::string key = R"("acc32_first_failure":)";
  const std::size_t start = text.find(key) + key.size();
  return text.substr(start, text.find(R"(,"acc64":)", start) - start);
}

TEST_CASE("the JSON writer places commas and colons, and no white space") {
  std::string text;
  report::JsonWriter json(text);
  json.begin_object().key("a").begin_array().end_array().key("b").begin_array();
  json.begin_object().end_object().null().boolean(true).boolean(false).number(-7).raw("[1]");
  json.end_array().key("c").interval({-129, 5}).end_object();
  CHECK(text ==
        R"({"a":[],"b":[{},null,true,false,-7,[1]],"c":{"bits":"9","hi":"5","lo":"-129"}})");
}

TEST_CASE("the JSON writer escapes only quotes, backslashes and control characters") {
  std::string text;
  report::JsonWriter(text).key("\"").string("a\"\\/ é\x7f\x1f\n");
  CHECK(text == "\"\\\"\":\"a\\\"\\\\/ é\x7f\\u001f\\u000a\"");
}

TEST_CASE("the JSON writer takes keys and strings of any length") {
  for (std::size_t length = 0; length < 130; ++length) {
    const std::string word(length, 'x');
    std::string text;
    report::JsonWriter(text).null().key(word).string(word).string(word);
    const std::string quoted = '"' + word + '"';
    CHECK(text == "null," + quoted + ":" + quoted + "," + quoted);
  }
}

TEST_CASE("an integer of any size is a string of digits") {
  const std::vector<std::pair<Number, std::string>> cases{
      {0, "0"},
      {-1, "-1"},
      {INT64_MAX, "9223372036854775807"},
      {INT64_MIN, "-9223372036854775808"},
      {Int128{INT64_MAX} + 1, "9223372036854775808"},
      {Int128{INT64_MIN} - 1, "-9223372036854775809"},
      {-Number::power_of_two(127), "-170141183460469231731687303715884105728"},
      {Number::power_of_two(255),
       "57896044618658097711785492504343953926634992332820282019728792003956564819968"}};
  for (const auto& [number, digits] : cases) {
    std::string text;
    report::JsonWriter(text).decimal(number);
    CHECK(text == '"' + digits + '"');
  }
}

TEST_CASE("a whole certificate") {
  GraphBuilder graph = chain({-3, 255}, {whg1::Relu{}});
  graph.scalar({-1, 2});
  graph.set_policy(graph.last(), Policy::saturate, {1, 7});
  CHECK(written({graph}) ==
        R"({"capability":"cap","certificate":"wai-ops/1 bounds","graphs":[{"graph_sha256":")" +
            std::string(64, 'a') +
            R"(","inputs":[{"hi":"255","kind":"data","lo":"-3","max_h":"2","max_w":"3",)"
            R"("policy":"check","tensor":"0"}],"name":"a","nodes":[{"acc32_params":[],)"
            R"("fits":["acc32","acc64"],"index":"0","intermediates":{},"npu_flags":[],"op":"relu",)"
            R"("out":[{"bits":"4","hi":"7","lo":"1","policy":"saturate",)"
            R"("result":{"bits":"9","hi":"255","lo":"0"},"tensor":"1"}],"saturated":false}],)"
            R"("scalars":[{"hi":"2","lo":"-1"}]}],"lowering":"low/1","set_sha256":"digest",)"
            R"("verdict":{"acc32":true,"acc32_first_failure":null,"acc64":true,"npu":true,)"
            R"("npu_flags":[],"npu_reasons":[]}})");
}

TEST_CASE("a long certificate comes in parts, none of which is near its whole length") {
  std::vector<std::size_t> lengths;
  write_certificate(
      certificate_of({chain(byte_values, std::vector<whg1::Operator>(5000, whg1::Relu{}))}),
      [&](std::string_view part) { lengths.push_back(part.size()); });
  CHECK(lengths.size() > 10);
  CHECK(std::ranges::max(lengths) < 100'000);
}

// So that nothing can hold because someone forgot to say otherwise.
static_assert(!std::is_default_constructible_v<report::Outcome>);
static_assert(!std::is_default_constructible_v<report::Finding>);

TEST_CASE("k_c and mac") {
  CHECK_CONTAINS(written({one_weight(byte_values, -4)}),
                 R"("k_c":"4194303","mac":{"a_bits":["8"],"w_bits":"3"})");
  CHECK_CONTAINS(written({one_weight(byte_values, 0)}), R"("k_c":"2147483647",)");
  CHECK_CONTAINS(written({one_weight(byte_values, 1 << 24)}), R"("k_c":"0",)");
}

TEST_CASE("the verdict's flags are the union of the nodes', over all graphs") {
  const GraphBuilder plain = chain(byte_values, {whg1::Abs{}});
  const GraphBuilder dividing = chain(byte_values, {whg1::Sigmoid{}, whg1::Abs{}});
  GraphBuilder rooting = chain(byte_values, {});
  rooting.then(whg1::Igdn{0, 0, rooting.single(1, Width::i32), rooting.single(0, Width::i64)});
  CHECK_CONTAINS(written({rooting, plain}),
                 R"("npu":false,"npu_flags":["isqrt"],"npu_reasons":["npu_flags"])");
  CHECK_CONTAINS(written({dividing, rooting}),
                 R"("npu_flags":["div","isqrt"],"npu_reasons":["acc32","npu_flags"])");
  CHECK_CONTAINS(written({chain(past_32_bits, {whg1::Abs{}})}),
                 R"("npu":false,"npu_flags":[],"npu_reasons":["acc32"])");
}

TEST_CASE("the first failure is sought graph by graph: inputs, scalars, then nodes") {
  const GraphBuilder fitting = chain({INT32_MIN, INT32_MAX}, {whg1::Relu{}});
  const GraphBuilder wide_result = chain({INT32_MIN, 0}, {whg1::PadRep{}, whg1::Abs{}});
  GraphBuilder wide_scalar = wide_result;
  wide_scalar.scalar(byte_values);
  wide_scalar.scalar(past_32_bits);
  GraphBuilder wide_input = wide_scalar;
  wide_input.input(1, {INT64_MIN, 0}, {1, 1});

  CHECK(failure_of({fitting}) == "null");
  CHECK(failure_of({fitting, wide_result, wide_input}) ==
        R"({"bits":"33","graph":"b","index":"1","key":"result","where":"node"})");
  CHECK(failure_of({wide_scalar}) ==
        R"({"bits":"33","graph":"a","index":"1","key":"range","where":"scalar"})");
  CHECK(failure_of({wide_input}) ==
        R"({"bits":"64","graph":"a","index":"1","key":"range","where":"input"})");
}

TEST_CASE("in a node, an intermediate comes first, then a parameter, then the check policy") {
  const auto checked = [](GraphBuilder graph) {
    graph.set_policy(graph.last(), Policy::check, byte_values);
    return certificate_of({graph});
  };
  const auto words = [](const report::Certificate& certificate) {
    return describe(verdict_of(certificate).first_failure(Profile::acc32).value());
  };
  const auto wide = checked(one_weight({0, 1}, past_32_bits.hi));
  CHECK_CONTAINS(canonical_text(wide), R"({"bits":"33","graph":"a","index":"0","key":"conv.acc",)");
  CHECK(words(wide) == "graph a, node 0 (conv): conv.acc needs 33 bits; 32 are allowed");
  const auto parameter = checked(one_weight({0, 0}, past_32_bits.hi));
  CHECK_CONTAINS(canonical_text(parameter),
                 R"({"bits":null,"graph":"a","index":"0","key":"conv.w",)");
  CHECK_CONTAINS(words(parameter), "conv.w is 2147483648; [-2147483648, 2147483647] is allowed");
  const auto policy = checked(one_weight({0, 1}, 1));
  CHECK_CONTAINS(canonical_text(policy), R"({"bits":null,"graph":"a","index":"0","key":"check",)");
  CHECK_CONTAINS(words(policy), "its output has the check policy");
}

TEST_CASE("the summary's figures: the first widest accumulator, and a wide saturate range") {
  CHECK(describe_widest_accumulator(certificate_of(
            {one_weight({0, 1}, 3), one_weight({0, 1}, 4), one_weight({0, 1}, 5)})) ==
        "4 bits (conv.acc of graph b, node 0)");

  const auto saturating_to = [](std::int64_t value) {
    GraphBuilder graph = chain(byte_values, {whg1::Relu{}});
    graph.set_policy(graph.last(), Policy::saturate, {value, value});
    const report::Verdict verdict = verdict_of(certificate_of({graph}));
    CHECK_FALSE(verdict.first_failure(Profile::acc32));
    CHECK_FALSE(verdict.unmet(Profile::acc64));
    return verdict.unmet(Profile::acc32);
  };
  CHECK_FALSE(saturating_to(INT32_MAX));
  CHECK(saturating_to(past_32_bits.hi).value().misfit.needed == Bits{33});
}

}  // namespace
}  // namespace wai::test
