// The profiles of §7, at the last value that fits and the first that does not.
#include "bounds/profile.hpp"

#include <doctest/doctest.h>

#include <sstream>

#include "bounds/rules/rules.hpp"
#include "tests/support/files.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/graphs.hpp"

namespace wai::test {
namespace {

using namespace whg1;
using namespace bounds;

constexpr std::int64_t int32_top = std::int64_t{1} << 31U;

std::string misfit_key(const NodeBounds& node, Profile profile) {
  const auto found = misfit(node, profile);
  return found ? std::string(found->key) : "";
}

std::string broken_by(const Operator& op) {
  GraphBuilder builder;
  builder.input(1, {0, 0}, {1, 1});
  builder.scalar({0, 0});
  builder.node(op, std::vector<TensorId>(info_of(op).least_inputs), 1);
  const GraphBounds bounded = bound_graph(Built(builder).loaded);
  std::string keys;
  for (const BrokenParameter& one : bounded.front().broken_parameters) {
    CHECK_FALSE(one.allowed.holds(one.value.value()));
    keys += std::string(one.key) + " ";
  }
  return keys;
}

}  // namespace

TEST_CASE("each intermediate has the widths of its class") {
  struct Row {
    std::uint32_t acc32;
    std::uint32_t acc64;
    const char* keys;
  };
  std::size_t count = 0;
  for (const Row& row :
       {Row{32, 64,
            "conv.term conv.acc convT.term convT.acc gram.term gram.acc apply.term apply.acc rq.t "
            "rq.q rq.y mul.p leaky.p igdn.r ln.d ln.k ln.n rsq.num l2.k sm.diff sm.sum sm.num "
            "sig.num exp.negx exp.nl exp.t2 exp.c"},
        {32, 128,
         "igdn.x2 igdn.term igdn.N igdn.xr ln.S ln.T ln.m ln.v ln.dk ln.ng l2.T l2.vk elu.p"},
        {64, 128, "rq.p igdn.gx2"}}) {
    std::istringstream keys(row.keys);
    for (std::string name; keys >> name; ++count) {
      for (const Profile profile : profiles) {
        const Interval widest =
            Interval::of_width({profile == Profile::acc32 ? row.acc32 : row.acc64});
        NodeBounds node;
        node.intermediates.record(key_named(name).value(), {}, widest);
        CHECK(misfit_key(node, profile) == "");
        node.intermediates.record(key_named(name).value(), {}, {0, -widest.lo});
        CHECK(misfit_key(node, profile) == name);
      }
    }
  }
  CHECK(count == key_table.size());
  CHECK_FALSE(key_named("conv"));
  CHECK_THROWS_AS(NodeBounds().intermediates.at(Key::rq_t), Bug);
}

TEST_CASE("a node's misfit is its first intermediate, else a result, a parameter, a check") {
  NodeBounds node;
  node.outputs = {{{0}, Policy::saturate, Interval::of_width({32}), Interval::of_width({64})}};
  CHECK(misfit_key(node, Profile::acc32) == "");
  node.saturated = true;
  CHECK(misfit_key(node, Profile::acc32) == "saturated");
  node.outputs.push_back({{1}, Policy::check, {0, 0}, {0, 0}});
  CHECK(misfit_key(node, Profile::acc32) == "check");
  node.broken_parameters = {{"rq.m"}, {"rq.s"}};
  CHECK(misfit_key(node, Profile::acc32) == "rq.m");
  node.outputs[1].result = Interval::of_width({33});
  CHECK(misfit_key(node, Profile::acc32) == "result");
  node.intermediates.record(Key::rq_y, {}, Interval::of_width({64}));
  node.intermediates.record(Key::conv_acc, {}, Interval::of_width({33}));
  CHECK(misfit_key(node, Profile::acc32) == "conv.acc");
  node.outputs[1].result = Interval::of_width({64});
  CHECK(misfit_key(node, Profile::acc64) == "saturated");
  node.outputs[1].result = Interval::of_width({65});
  CHECK(misfit_key(node, Profile::acc64) == "result");
}

TEST_CASE("a graph meets acc32 only if its inputs, its scalars and its nodes all fit") {
  const auto meets_acc32 = [](Range input, Range scalar, std::int64_t value) {
    GraphBuilder builder;
    builder.input(1, input);
    builder.scalar(scalar);
    builder.then(Fill{value});
    const Built built(builder);
    return meets(built.loaded.graph, bound_graph(built.loaded), Profile::acc32);
  };
  const Range fits{-int32_top, int32_top - 1};
  CHECK(meets_acc32(fits, fits, -int32_top));
  CHECK_FALSE(meets_acc32({0, int32_top}, fits, 0));
  CHECK_FALSE(meets_acc32(fits, {-int32_top - 1, 0}, 0));
  CHECK_FALSE(meets_acc32(fits, fits, int32_top));
  CHECK((profile_named("acc32") == Profile::acc32 && profile_named("acc64") == Profile::acc64));
  CHECK_FALSE(profile_named("acc16"));
}

TEST_CASE("each parameter condition of acc32 holds up to its limit") {
  GraphBuilder storage;
  const IntArray none = array_of(storage, {0});
  for (const std::int64_t value : {-int32_top - 1, -int32_top, int32_top - 1, int32_top}) {
    const auto keys = [&](const char* broken) -> std::string {
      return value < -int32_top || value >= int32_top ? broken : "";
    };
    const IntArray one = array_of(storage, {value});
    const Requant rq = requant_of(storage, {.multiplier = value, .post_bias = value});
    CHECK(broken_by(Conv{.requant = rq, .weights = one}) == keys("conv.w rq.b rq.m "));
    CHECK(broken_by(ConvTranspose{.requant = rq, .weights = one}) == keys("convT.w rq.b rq.m "));
    CHECK(broken_by(Rescale{requant_of(storage, {.pre_bias = value})}) == "");
    CHECK(broken_by(Mul{requant_of(storage, {value})}) == keys("rq.m "));
    CHECK(broken_by(Chscale{.rows = 2, .multipliers = array_of(storage, {0, value})}) ==
          keys("rq.m "));
    CHECK(broken_by(Igdn{0, 0, one, none}) == keys("igdn.gamma "));
    CHECK(broken_by(Leaky{value}) == keys("leaky.a "));
    CHECK(broken_by(LayernormC{1, one, one}) == "");
  }
  for (const std::uint8_t shift : {std::uint8_t{0}, std::uint8_t{63}, std::uint8_t{64}}) {
    const auto keys = [&](const char* broken) -> std::string { return shift > 63 ? broken : ""; };
    const Requant rq = requant_of(storage, {.shift = shift});
    for (const Operator& op : std::vector<Operator>{Rescale{rq}, Gram{1, rq}, Apply{1, rq},
                                                    Chscale{.shift = shift, .multipliers = none}}) {
      CHECK(broken_by(op) == keys("rq.s "));
    }
    CHECK(broken_by(Igdn{shift, 0, none, none}) == keys("igdn.gf "));
    CHECK(broken_by(Igdn{0, shift, none, none}) == keys("igdn.frac "));
  }
}

TEST_CASE("k_c is how many terms fit 31 bits") {
  CHECK(terms_before_flush({0, 0}).decimal() == "2147483647");
  CHECK(terms_before_flush({-16384, 5}).decimal() == "131071");
  CHECK(terms_before_flush({1, int32_top - 1}).decimal() == "1");
  CHECK(terms_before_flush({-int32_top, 0}).decimal() == "0");
}

TEST_CASE("lut16 takes an input up to 32767 on either side") {
  GraphBuilder storage;
  const Lut16 lut{no_exponent, no_exponent,
                  array_of(storage, std::vector<std::int64_t>(Lut16::entries), Width::i16)};
  const auto outcome = [&](Range x) {
    GraphBuilder builder;
    builder.input(1, x);
    builder.then(lut);
    return outcome_of([&] { bound_graph(Built(builder).loaded); });
  };
  CHECK(outcome({-32767, 32767}) == "ok");
  CHECK_CONTAINS(outcome({-32768, 0}), "model_mismatch: node 0 (lut16)");
  CHECK_CONTAINS(outcome({0, 32768}), "[0, 32768] leaves the table's [-32767, 32767]");
}

TEST_CASE("bounding channel by channel gives the node's bounds, and touches no other channel") {
  struct Scoped final : Recorder {
    Intermediates all;
    ChannelRun scope;
    void record(Key key, ChannelRun channels, const Interval& interval) override {
      if (channels != scope) FAIL("channel ", channels.first, " is outside the scope");
      all.record(key, channels, interval);
    }
  };
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const GeneratedGraph made = generate_graph(seed, Scale::wild, 2);
    const Graph& graph = made.loaded.graph;
    const GraphBounds whole = bound_graph(made.loaded);
    std::vector<Interval> inputs;
    for (const TensorId input : graph.nodes.back().inputs)
      inputs.push_back(tensor_intervals(made.loaded.graph, whole)[input]);
    Scoped recorder;
    Hull result;
    for (std::uint32_t channel = 0; channel < graph.channels_out(graph.nodes.back()); ++channel) {
      recorder.scope = {channel, 1};
      NodePass pass(made.loaded, graph.nodes.back(), inputs, recorder.scope, recorder);
      result.add(apply_rule(graph.nodes.back().op, pass));
    }
    REQUIRE(to_text(result.interval()) == to_text(whole.back().outputs[0].result));
    for (const auto& [key, interval] : whole.back().intermediates) {
      REQUIRE(to_text(recorder.all.at(key)) == to_text(interval));
    }
  }
}

}  // namespace wai::test
