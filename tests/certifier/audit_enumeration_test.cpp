// On small random graphs and random targets, `holds` and `fails` are never wrong.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/audit/audit.hpp"
#include "certifier/audit/rounds.hpp"
#include "tests/certifier/audit_oracle.hpp"
#include "tests/support/small_network.hpp"
#include "whg1/builder.hpp"

namespace wai::test {
namespace {

using report::Outcome;
using Text = std::string_view;

std::string sometimes(Random& random, std::uint32_t chances, Text key,
                      std::initializer_list<Text> values) {
  return random.one_in(chances) ? fmt::format(R"(, "{}": {})", key, random.pick(values)) : "";
}

std::string random_unit(Random& random) {
  const auto rounding = [&] {
    return random.pick<Text>(
        {"floor", "half_up", "half_up", "half_even", "half_away", "to_zero", "double"});
  };
  std::string text = fmt::format(
      R"({{"multiplier": {})",
      random.pick<Text>({R"("s8")", R"("s8")", R"("u3")", "[-3, 3]", R"("s40")", "[4, 31]"}));
  text += sometimes(random, 1, "shift", {"[0, 6]", "[0, 6]", "[2, 4]", "[0, 1]", "[30, 34]"});
  text += fmt::format(R"(, "rounding": ["{}")", rounding());
  if (random.one_in(2)) text += fmt::format(R"(, "{}")", rounding());
  text += "]" + sometimes(random, 4, "input", {R"("s5")", R"("s7")"});
  text += sometimes(random, 4, "output", {R"("s4")", "[-9, 30]"});
  return text + sometimes(random, 4, "input_pow2", {"-1", "0", "2"}) + "}";
}

std::string random_mode(Random& random) {
  std::string text = fmt::format(R"({{"activation": {})",
                                 random.pick<Text>({R"("z2")", R"("z4")", R"("u3")", R"("u6")",
                                                    R"("s4")", R"("s9")", R"("s9")", "[1, 20]"}));
  text += sometimes(random, 1, "weight", {R"("s4")", R"("s4")", R"("s4")", R"("z3")"});
  text += sometimes(random, 1, "accumulator",
                    {R"("s5")", R"("s6")", R"("s8")", R"("s12")", "[-20, 60]"});
  text += sometimes(random, 1, "bias", {R"("s4")", R"("s6")", R"("s12")", R"("s12")"});
  text += sometimes(random, 4, "overflow", {R"("wrap")"});
  text += sometimes(random, 4, "bias_after", {"true"});
  text += sometimes(random, 8, "weight_abs_sum", {"8", "20"});
  text += sometimes(random, 4, "partial",
                    {R"({"terms": 2, "range": "s5"})", R"({"terms": 1, "range": "s4"})"});
  if (random.one_in(5)) return text + R"(, "requant": "software"})";
  text += R"(, "requant": [)" + random_unit(random);
  return text + (random.one_in(2) ? ", " + random_unit(random) : "") + "]}";
}

std::string random_target(Random& random) {
  std::string text = R"({"modes": [)" + random_mode(random);
  text += (random.one_in(3) ? ", " + random_mode(random) : "") + "]";
  text += sometimes(random, 1, "tensor", {R"("s5")", R"("s7")", R"("s12")", R"("s12")"});
  text += sometimes(random, 4, "limits",
                    {R"({"stride": 1})", R"({"kernel": 3, "transposed_stride": 2})"});
  if (random.one_in(6)) return text + R"(, "operators": "software"})";
  return text +
         R"(, "operators": {"supported": ["conv", "conv_transpose", "rescale", "add", "chunk_add", "clamp", "relu", "abs", "leaky"]}})";
}

certifier::File file_of(std::string_view bytes) {
  return {"file", certifier::Blob::copy_of(bytes_of(bytes))};
}

certifier::Model model_of(const GeneratedGraph& made) {
  return certifier::Model(certifier::set_of_lone_file(file_of(text_of(made.file.joined()))));
}

// Each limit lies at, or just beside, an interval of the certificate, where the two could part.
std::string target_near(const report::CertifiedGraph& graph, Random& random) {
  bounds::Hull tensors;
  bounds::Hull sums;
  sums.add({});
  for (const report::CertifiedInput& input : graph.inputs)
    tensors.add(bounds::Interval::of(input.range));
  for (const bounds::NodeBounds& node : graph.nodes) {
    for (const bounds::OutputBounds& output : node.outputs)
      tensors.add(hull(output.result, output.interval));
    if (const auto keys = node.sum_keys()) sums.add(node.intermediates.at(keys->acc));
  }
  const auto near = [&](const bounds::Interval& x) {
    if (random.one_in(3))
      return fmt::format(R"("{}{}")", random.pick({'s', 'z'}),
                         std::min(x.bits().value + random.between(0, 1), 256U));
    const audit::Math math;
    const int slack = x.lo == x.hi ? 0 : random.pick({-1, 0, 0, 0, 0, 1, 50});
    return fmt::format(R"(["{}", "{}"])", x.lo.decimal(), math.add(x.hi, slack).decimal());
  };
  std::string text =
      R"({"modes": [{"weight": "s64", "activation": )" + near(with_zero(tensors.interval()));
  text += R"(, "accumulator": )" + near(sums.interval());
  text += sometimes(random, 3, "overflow", {R"("wrap")"});
  if (random.one_in(4))
    text += R"(, "partial": {"terms": 2, "range": )" + near(sums.interval()) + "}";
  text +=
      R"(, "requant": )" + (random.one_in(8) ? "[" + random_unit(random) + "]" : R"("software")");
  text += R"(}], "tensor": )" + near(tensors.interval());
  if (random.one_in(8)) return text + R"(, "operators": "software"})";
  std::set<std::string> operators;
  for (const bounds::NodeBounds& node : graph.nodes)
    operators.insert(fmt::format(R"("{}")", node.info().name));
  return text +
         fmt::format(R"(, "operators": {{"supported": [{}]}}}})", fmt::join(operators, ", "));
}

TEST_CASE("audit: a certificate holds, or fails, only if its model does") {
  std::uint64_t held = 0;
  const std::uint64_t count = cases(1500);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const certifier::Model model =
        model_of(seed % 3 == 0 ? generate_graph(seed, random.pick({Scale::tiny, Scale::edges}), 2)
                 : seed % 3 == 1
                     ? generate_graph(seed, Scale::tiny, 1, {"rescale", "conv", "conv_transpose"})
                     : small_network(seed, 1 + seed % 2, {1, 2}));
    const report::Certificate certificate = certify(model);
    std::string text = target_near(*certificate.roles.front().graph, random);
    if (random.one_in(6))
      text = random.one_in(2) ? random_target(random) : R"({"profile": "acc32"})";
    INFO("seed ", seed, ": ", text);
    const audit::Target target = audit::read_target(json::Document(text).root());

    const Outcome alone = audit_certificate(file_of(canonical_text(certificate)),
                                            audit::Basis::trusted_certificate, target)
                              .outcome();
    if (alone == Outcome::undetermined) continue;
    REQUIRE(name_of(audit_model(model, {}, target, {}, {.share = 2e-5}).outcome()) ==
            name_of(alone));
    held += alone == Outcome::holds ? 1 : 0;
  }
  // It must not pass by never holding.
  CHECK(held > count / 5);
}

// The certificate of another graph lets the proof leave out values that the graph computes.
TEST_CASE("audit: a value outside a proved interval is a bug") {
  const auto graph_up_to = [](std::int64_t top) {
    whg1::GraphBuilder builder;
    builder.input(1, {0, top}, {1, 1});
    builder.then(whg1::Clamp{{0, top / 2}});
    return std::move(builder).finish();
  };
  const whg1::Pieces file = graph_up_to(100);
  const whg1::LoadedGraph loaded = whg1::load_graph(file);
  const report::Certificate narrower = certify(model_of({graph_up_to(10), {}, {}}));
  const audit::Settings settings;
  audit::Analysis analysis(loaded, *narrower.roles.front().graph, settings);
  CHECK_THROWS_AS(analysis.try_patterns({}, 4), Bug);
}

TEST_CASE("audit: every outcome on random targets agrees with enumerating all inputs") {
  std::map<Outcome, std::uint64_t> outcomes;
  std::set<audit::Rewrite> rewrites;
  const std::uint64_t count = cases(700);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const std::string text = random_target(random);
    INFO("seed ", seed, ": ", text);
    const audit::Target target = audit::read_target(json::Document(text).root());
    const GeneratedGraph made =
        small_network(seed, 1 + seed % 3, random.pick<whg1::Size>({{1, 1}, {1, 2}, {2, 1}}));
    const audit::Settings settings{.seed = seed, .share = 2e-4};
    const report::Certificate certificate = certify(model_of(made));
    audit::Analysis analysis(made.loaded, *certificate.roles.front().graph, settings);
    const audit::Judgements judged = judge_in_rounds(analysis, target, settings.effort);
    const Table<NodeId, Truth> truths = truth_of(made.loaded, target);
    for (NodeId id; id < judged.end_id(); ++id.value) {
      const audit::Judgement& node = judged[id];
      INFO("node ", id.value, ": ",
           std::string(node.holds() ? "holds" : node.objections.at(0).cause.rule.name));
      if (node.holds()) REQUIRE(truths[id].with_some_offset);
      if (node.fails()) REQUIRE_FALSE(truths[id].with_least_offset);
      if (node.holds()) rewrites.insert(node.rewrites.begin(), node.rewrites.end());
      ++outcomes[node.outcome];
    }
  }
  // It must not pass by never deciding.
  CHECK(outcomes[Outcome::holds] > count / 3);
  CHECK(outcomes[Outcome::fails] > count / 3);
  CHECK(outcomes[Outcome::undetermined] < count / 4);
  CHECK((count < 700 || rewrites.size() == 7));
}

}  // namespace
}  // namespace wai::test
