// On small random graphs and random targets, `holds` and `fails` are never wrong.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "certifier/audit/settle.hpp"
#include "tests/certifier/audit_oracle.hpp"
#include "tests/support/small_network.hpp"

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
    audit::Analysis analysis(made.loaded, settings);
    const audit::Judgements judged = settle(analysis, target, settings.effort);
    const Table<NodeId, Truth> truths = truth_of(made.loaded, target);
    for (NodeId id; id < judged.end_id(); ++id.value) {
      const audit::Judgement& node = judged[id];
      INFO("node ", id.value, ": ",
           (node.holds() ? std::string("holds") : node.objections.at(0).clauses.at(0)));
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
