// On small random graphs and random targets, `holds` and `fails` are never wrong.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/audit/audit.hpp"
#include "certifier/audit/rounds.hpp"
#include "tests/certifier/audit_oracle.hpp"
#include "tests/certifier/audit_witness.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/small_network.hpp"
#include "whg1/builder.hpp"
#include "whg1/expand.hpp"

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
    return random.pick<Text>({"floor", "half_up", "half_up", "half_even", "half_away", "to_zero",
                              "double", "float32", "nearest"});
  };
  std::string text = fmt::format(R"({{"multiplier": {})",
                                 random.pick<Text>({R"("s8")", R"("s8")", R"("u3")", "[-3, 3]",
                                                    R"("s40")", "[4, 31]", "[-2, 1]"}));
  text += sometimes(random, 3, "multiplier_rounded", {"true"});
  text += sometimes(random, 5, "product", {R"("s6")", R"("s9")", "[-40, 200]"});
  text += sometimes(random, 1, "shift", {"[0, 6]", "[0, 6]", "[2, 4]", "[0, 1]", "[30, 34]"});
  text += fmt::format(R"(, "rounding": ["{}")", rounding());
  if (random.one_in(2)) text += fmt::format(R"(, "{}")", rounding());
  text += "]" + sometimes(random, 4, "input", {R"("s5")", R"("s6")", R"("s7")"});
  text += sometimes(random, 4, "output", {R"("s4")", "[-9, 30]"});
  return text + sometimes(random, 4, "input_pow2", {"-1", "0", "2"}) + "}";
}

std::string sometimes_limits(Random& random, std::uint32_t chances) {
  return sometimes(
      random, chances, "limits",
      {R"({"stride": 1})", R"({"stride": 1})", R"({"kernel": 3, "transposed_stride": 2})",
       R"({"channels": 2})", R"({"terms": 4, "kernel_height": 2})",
       R"({"kernel_area": 4, "transposed_stride": [[1, 1], [2, 2]]})"});
}

std::string random_mode(Random& random) {
  std::string text = fmt::format(R"({{"activation": {})",
                                 random.pick<Text>({R"("z2")", R"("z4")", R"("u3")", R"("u6")",
                                                    R"("s4")", R"("s9")", R"("s9")", "[1, 20]"}));
  text += sometimes(random, 1, "weight", {R"("s4")", R"("s4")", R"("s4")", R"("z3")"});
  text += sometimes(random, 1, "accumulator",
                    {R"("s5")", R"("s6")", R"("s8")", R"("s12")", "[-20, 60]"});
  text += sometimes(random, 1, "bias", {R"("s4")", R"("s6")", R"("s12")", R"("s12")"});
  text += sometimes(random, 2, "overflow", {R"("wrap")", R"("saturate")", R"("saturate")"});
  text += sometimes(random, 4, "kinds",
                    {R"(["dense", "transposed"])", R"(["matrix", "depthwise", "other"])",
                     R"(["grouped", "dense", "other"])"});
  text += sometimes(random, 3, "stored", {R"("z4")", R"("s5")", R"("s7")", R"("u4")"});
  text += sometimes_limits(random, 8);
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
  for (std::uint32_t more = random.pick({0, 0, 1, 2}); more > 0; --more)
    text += ", " + random_mode(random);
  text += "]" + sometimes(random, 3, "by_type", {"true"});
  text += sometimes(random, 1, "tensor", {R"("s5")", R"("s7")", R"("s12")", R"("s12")"});
  text += sometimes_limits(random, 4);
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
  const auto mode = [&] {
    std::string text = R"({"weight": "s64", "activation": )" + near(with_zero(tensors.interval()));
    text += R"(, "accumulator": )" + near(sums.interval());
    text += sometimes(random, 3, "overflow", {R"("wrap")", R"("saturate")"});
    text += sometimes(random, 8, "kinds", {R"(["dense", "other"])", R"(["matrix", "transposed"])"});
    if (random.one_in(4)) text += R"(, "stored": )" + near(tensors.interval());
    if (random.one_in(4))
      text += R"(, "partial": {"terms": 2, "range": )" + near(sums.interval()) + "}";
    return text + R"(, "requant": )" +
           (random.one_in(8) ? "[" + random_unit(random) + "]}" : R"("software"})");
  };
  std::string text = R"({"modes": [)" + mode();
  if (random.one_in(4)) text += ", " + (random.one_in(2) ? mode() : random_mode(random));
  text += "]" + sometimes(random, 3, "by_type", {"true"});
  text += R"(, "tensor": )" + near(tensors.interval());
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

struct Tally {
  std::map<Outcome, std::uint64_t> outcomes;
  std::set<audit::Rewrite> rewrites;
  std::set<std::string_view> refuting_rules;
};

void compare_with_simulation(const GeneratedGraph& made, const audit::Target& target,
                             std::uint64_t seed, Tally& tally, bool wants_figures = true) {
  const audit::Settings settings{
      .seed = seed,
      .share = 2e-4,
      .depth = wants_figures ? audit::Depth::figures : audit::Depth::outcome};
  report::CertifiedGraph certified = *certify(model_of(made)).roles.front().graph;
  for (NodeId id; id < made.loaded.graph.nodes.end_id(); ++id.value)
    certified.sources.insert(certified.sources.end(), expanded_length(made.loaded.graph.nodes[id]),
                             {id});
  certified = *unexpanded(std::make_shared<const report::CertifiedGraph>(certified));
  audit::Analysis analysis(made.loaded, certified, settings);
  const audit::Judgements judged = judge_in_rounds(analysis, target, settings.effort);
  const Simulation is_exact = simulate(made.loaded, certified, target);
  for (NodeId id; id < judged.end_id(); ++id.value) {
    const audit::Judgement& node = judged[id];
    INFO("node ", id.value, ": ",
         std::string(node.holds() ? "holds" : node.objections.at(0).cause.rule.name));
    if (node.holds()) {
      REQUIRE(is_exact(id, Question::proof, !node.rewrites.empty()));
      REQUIRE((target.allows_rewrites || node.rewrites.empty()));
      tally.rewrites.insert(node.rewrites.begin(), node.rewrites.end());
    } else if (node.fails()) {
      REQUIRE_FALSE(is_exact(id, Question::refutation, target.allows_rewrites));
      for (const audit::Objection& objection : node.objections) {
        for (const audit::Shown& shown : objection.shown)
          require_replays(made.loaded.graph, id, shown);
      }
      tally.refuting_rules.insert(node.objections.front().cause.rule.name);
    }
    // Where a target has no mode for a node, there is nothing to decide.
    if (node.holds() || node.objections.front().cause.rule != audit::rules::unstated)
      ++tally.outcomes[node.outcome];
  }
}

TEST_CASE("audit: every outcome on random targets agrees with simulating all inputs") {
  Tally tally;
  const std::uint64_t count = cases(1000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const std::string text = random_target(random);
    INFO("seed ", seed, ": ", text);
    audit::Target target = audit::read_target(json::Document(text).root());
    target.allows_rewrites = !random.one_in(5);
    compare_with_simulation(
        small_network(seed, 1 + seed % 3, random.pick<whg1::Size>({{1, 1}, {1, 2}, {2, 1}})),
        target, seed, tally);
  }
  // It must not pass by never deciding.
  CHECK(tally.outcomes[Outcome::holds] > count / 3);
  CHECK(tally.outcomes[Outcome::fails] > count / 3);
  CHECK(tally.outcomes[Outcome::undetermined] < count / 4);
  if (count < 1000) return;
  CHECK(tally.rewrites.size() == 5);
  for (const Text rule : {"stored", "requant-product", "kernel-limit", "accumulator", "rounding"})
    CHECK(tally.refuting_rules.contains(rule));
}

TEST_CASE("audit: so does every outcome for narrower inputs and accumulators, as a gate asks") {
  Tally tally;
  const std::uint64_t count = cases(400);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const std::string text = random_target(random);
    INFO("seed ", seed, ": ", text);
    audit::Target target = audit::read_target(json::Document(text).root());
    target.headroom = {random.between(0, 2)};
    // Its file, and so its certificate, keeps the declared range.
    GeneratedGraph made = small_network(seed, 1 + seed % 3, {1, 2});
    Range& range = made.loaded.graph.tensors[made.loaded.graph.inputs.front().tensor].range;
    range.lo = random.in(range);
    range.hi = random.in(range);
    compare_with_simulation(made, target.narrowed(), seed, tally, false);
  }
  CHECK(tally.outcomes[Outcome::holds] > count / 3);
  CHECK(tally.outcomes[Outcome::fails] > count / 4);
}

TEST_CASE("audit: so does every outcome of a network that rounds twice") {
  Tally tally;
  const std::uint64_t count = cases(400);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const std::string text = fmt::format(
        R"({{"modes": [{{"activation": "s16", "weight": "s8", "bias": "s32", "accumulator": "{}",
                       "requant": [{{"multiplier": {}, "shift": {}, "rounding": ["{}"]}}]}}],
            "tensor": "s40", "operators": {{"supported": ["conv", "conv_transpose", "rescale"]}}}})",
        random.pick<Text>({"s32", "s32", "s6"}),
        random.pick<Text>(
            {R"("s40")", R"("s40")", R"("s31")", R"("s8", "multiplier_rounded": true)"}),
        random.pick<Text>({"[0, 62]", "[0, 62]", "[33, 36]", "[0, 31]"}),
        random.pick<Text>({"double", "double", "half_up", "half_away", "nearest", "float32"}));
    INFO("seed ", seed, ": ", text);
    audit::Target target = audit::read_target(json::Document(text).root());
    target.allows_rewrites = !random.one_in(5);
    compare_with_simulation(small_network_rounding_twice(seed, 1 + seed % 3, {1, 2}), target, seed,
                            tally);
  }
  CHECK(tally.outcomes[Outcome::holds] > count / 3);
  CHECK(tally.outcomes[Outcome::fails] > count / 4);
  CHECK(tally.outcomes[Outcome::undetermined] < count / 3);
}

// One conv, or one mul, of two channels, with the multipliers and biases of a real quantiser.
GeneratedGraph quantised_layer(Random& random, bool rounds_twice) {
  whg1::GraphBuilder builder;
  const std::int64_t lo = random.pick({-20, -20, 0, 0, 120, -30000});
  const TensorId input = builder.input(2, {lo, lo + random.in({8, 30})}, {1, 1});
  whg1::Requant::Channel rq{random.one_in(2) ? random.in({1 << 30, 2147483647})
                                             : (random.in({4, 7}) << 28) + random.in({0, 1}),
                            random.between(29, 46),
                            static_cast<whg1::Rounding>(random.pick({0, 1, 1, 1, 2}))};
  if (rounds_twice) rq.rounding = whg1::Rounding::twice;
  if (random.one_in(4)) {
    const TensorId x = builder.node(whg1::Split{0, 1}, {input}, 1);
    const TensorId y = random.one_in(3) ? x : builder.node(whg1::Split{1, 1}, {input}, 1);
    builder.node(whg1::Mul{requant_of(builder, rq)}, {x, y}, 1);
  } else {
    rq.pre_bias = random.in({-1, 1}) * random.in({0, std::int64_t{1} << random.between(8, 26)});
    const std::int64_t least = random.pick({-127, 0});
    builder.then(whg1::Conv{.requant = requant_of(builder, rq),
                            .weights = array_of(
                                builder, {random.in({least, 127}), random.in({least, 127})})},
                 1);
  }
  if (!random.one_in(3))
    builder.set_policy(builder.last(), whg1::Policy::saturate,
                       random.pick<Range>({{-128, 127}, {0, 15}, {-32768, 32767}}));
  return expanded(std::move(builder));
}

TEST_CASE("audit: so does every outcome of a quantised layer on real arithmetic") {
  Tally tally;
  const std::uint64_t count = cases(600);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const std::string text = fmt::format(
        R"({{"modes": [{{"activation": "s16", "weight": "s8", "bias": "s32", {}, "requant": [{{{}, "shift": [1, 62], "rounding": ["{}"]}}]}}], "tensor": "s40", "operators": {{"supported": ["conv", "mul"]}}}})",
        random.pick<Text>({R"("accumulator": "s32")", R"("accumulator": "s32")",
                           R"("accumulator": "s12", "overflow": "saturate", "bias_after": true)"}),
        random.pick<Text>({R"("multiplier": "u31")",
                           R"("multiplier": "u15", "multiplier_rounded": true)",
                           R"("multiplier": "u8", "multiplier_rounded": true)"}),
        random.pick<Text>({"half_up", "half_up", "double", "float32", "float32", "nearest"}));
    INFO("seed ", seed, ": ", text);
    compare_with_simulation(quantised_layer(random, seed % 3 == 2),
                            audit::read_target(json::Document(text).root()), seed, tally);
  }
  CHECK(tally.outcomes[Outcome::holds] > count / 3);
  CHECK(tally.outcomes[Outcome::fails] > count / 10);
  CHECK(tally.outcomes[Outcome::undetermined] < count / 5);
}

}  // namespace
}  // namespace wai::test
