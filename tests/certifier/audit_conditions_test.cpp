// Single conditions, judged from a proof and with no search.
#include <doctest/doctest.h>

#include "certifier/analysis/analysis.hpp"
#include "certifier/conditions/channel_sum.hpp"
#include "certifier/conditions/conditions.hpp"
#include "certifier/conditions/requant_conditions.hpp"
#include "certifier/json/document.hpp"
#include "tests/support/graphs.hpp"

namespace wai::test {
namespace {

using namespace audit;

// The facts of a graph, whose last node is judged.
struct Facts {
  explicit Facts(whg1::GraphBuilder builder,
                 std::string_view description = R"({"profile": "acc32"})")
      : built(std::move(builder)), target(read_target(json::Document(description).root())) {}

  NodeCase node(Haste haste = {}) const {
    return {facts, target, {certified.nodes.end_id().value - 1}, effort, haste};
  }

  Built built;
  Target target;
  report::CertifiedGraph certified{.nodes = bounds::bound_graph(built.loaded)};
  bounds::Proof proof = prove(built.loaded, certified.nodes);
  Wiring wiring{built.loaded.graph, certified};
  bounds::Evidence attained;
  bounds::Effort effort;
  GraphFacts facts{certified,
                   proof,
                   attained,
                   [this](NodeId id, std::size_t position) -> const auto& {
                     return proof.tensors[built.loaded.graph.nodes[id].inputs.at(position)];
                   },
                   &built.loaded,
                   &wiring,
                   certified.nodes.end_id()};
};

// Channel c is a value in [0, 5] times multiplier c.
whg1::GraphBuilder scaled_channels(const std::vector<std::int64_t>& multipliers) {
  whg1::GraphBuilder builder;
  builder.input(multipliers.size(), {0, 5});
  builder.then(whg1::Rescale{{.multiplier_spread = whg1::Spread::per_channel,
                              .multipliers = array_of(builder, multipliers),
                              .shifts = builder.single(0, whg1::Width::i8)}});
  return builder;
}

TEST_CASE("conditions: a node that is judged in haste does not hold for its first channels") {
  const std::string_view target = R"({"tensor": "s32", "operators": {"supported": ["rescale"]},
      "modes": [{"bias": "s32", "requant": [{"multiplier": "u8", "shift": [0, 0], "rounding": ["floor"]}]}]})";
  CHECK(judge_node(Facts(scaled_channels({1, 2, 3, 4}), target).node()).holds());
  CHECK_FALSE(judge_node(Facts(scaled_channels({1, 2, 3, 999}), target).node({2, true})).holds());
}

TEST_CASE("conditions: the weights that add up are those of one output channel") {
  for (const auto& [weights, holds] :
       {std::pair(std::vector<std::int64_t>{3, 3, 0, 0}, false), {{3, 0, 3, 0}, true}}) {
    whg1::GraphBuilder builder;
    builder.input(2, {0, 5});
    builder.then(whg1::Conv{
        .out_channels = 2, .requant = requant_of(builder), .weights = array_of(builder, weights)});
    const Facts known(builder,
                      R"({"operators": "software", "modes": [{"activation": "s8", "weight": "s8",
        "accumulator": "s32", "weight_abs_sum": 5, "requant": "software"}]})");
    CHECK(judge_node(known.node()).holds() == holds);
  }
}

TEST_CASE("conditions: the search is sent to the channels that can refute, the widest first") {
  whg1::GraphBuilder builder = scaled_channels({1, 100});
  builder.then(whg1::Relu());
  const Facts known(builder);
  const NodeCase node = known.node();
  CHECK(node.result_within(Limit::of_width({8})).tasks.size() == 1);
  // A window may lie anywhere, so a channel that fits it as it lies counts too.
  CHECK(node.result_within(Limit::parse("z8").value()).tasks.size() == 2);
  const std::vector<bounds::SearchTask> tasks = node.tasks_for_input_ends();
  CHECK(tasks.at(1).priority > tasks.at(0).priority);
}

TEST_CASE("conditions: of a requantiser's inputs, the search wants one that is just outside") {
  Facts known(scaled_channels({1}));
  const Measure measure = Measure::of({0}, Key::rq_t);
  known.attained.add(measure, 0, {{-15000}, {0}});
  const std::optional<Limit> no_limit;
  const Judgement judgement = judge_requant_input(
      known.node(), {{}, {-15000, 0}, measure, 0, {0, 1}, no_limit}, {}, Limit::of_width({13}));
  const auto& first_wanted = judgement.tasks.at(0).wanted.at(0).first_wanted;
  CHECK((first_wanted({-13000, 4000, 10}) == Number(-5000)));
  CHECK((first_wanted({0, -5000, 4}) == Number(-5000)));
  CHECK((first_wanted({-14096, 5000, 3}) == std::nullopt));
  CHECK((first_wanted({-10096, 3000, 4}) == Number(-7096)));
}

TEST_CASE("conditions: a saturating sum of one sign holds if its finished value is proved to fit") {
  const Facts known(scaled_channels({1}));
  for (const Interval& partial : {Interval{0, 200}, Interval{-200, 0}}) {
    const auto holds_with = [&](const Interval& finished) {
      return judge_saturating(known.node(), {Key::conv_acc, 0, false, {}}, Limit::of_width({8}),
                              {0, partial, finished, 0, 0}, {partial})
          .holds();
    };
    CHECK(holds_with(clamped(partial, {-100, 100})));
    CHECK_FALSE(holds_with(partial));
  }
}

TEST_CASE("conditions: two judgements together have the sums of both") {
  const auto with_sums = [](const Interval& sums) {
    Judgement judgement = Judgement::met();
    judgement.sums.emplace(AccumulatorRange{Limit::of_width({8})}).proved.add(sums);
    return judgement;
  };
  Judgement all = with_sums({0, 5});
  all.require(with_sums({-7, 1}));
  CHECK((all.sums->proved.interval() == Interval{-7, 5}));
}

TEST_CASE("conditions: the graphs of a set share the work of two") {
  const Settings whole;
  CHECK(shared_among(whole, 1).share == whole.share);
  CHECK(shared_among(whole, 4).share == whole.share / 2);
}

TEST_CASE("conditions: a narrower range cannot mend what the target does not state") {
  CHECK_FALSE(is_about_range(unstated(TargetMember::rounding).objections.front()));
}

}  // namespace
}  // namespace wai::test
