// No value that the evaluator computes may leave a proved interval, in any channel.
#include <doctest/doctest.h>

#include <numeric>

#include "bounds/tight/proof.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/small_network.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {
namespace {

using namespace bounds;

// Each value's extremes by node, key and channel. The key after the last stands for the result.
class ByChannel final : public whg1::Observer {
 public:
  explicit ByChannel(const whg1::Graph& graph) : graph_(graph) {}

  void run(const whg1::Request& request) {
    try {
      whg1::Decoder(graph_, whg1::default_cost_limit).decode(request, *this);
    } catch (const Refusal&) {
      return;  // what it computed until then still counts
    }
  }

  void begin_node(NodeId node, std::span<const whg1::Tensor* const> /*inputs*/) override {
    seen_.resize(graph_.nodes.size());
    seen_[node].resize(graph_.channels_out(graph_.nodes[node]) * slots);
    current_ = seen_[node].data();
  }

  void intermediate(whg1::Key key, std::uint32_t channel, Int128 value) override {
    Extent& extent = current_[channel * slots + static_cast<std::size_t>(key)];
    if (!extent.any || value < extent.lo) extent.lo = value;
    if (!extent.any || value > extent.hi) extent.hi = value;
    extent.any = true;
  }

  void result(TensorId /*tensor*/, const whg1::Tensor& values) override {
    const std::size_t plane = values.plane();
    const std::int64_t* data = values.data.data();
    for (std::size_t i = 0, count = values.data.size(); i < count; ++i)
      intermediate(static_cast<whg1::Key>(slots - 1), static_cast<std::uint32_t>(i / plane),
                   data[i]);
  }

  // Gives how many extents it compared.
  std::size_t require_within(const Proof& proof) const {
    std::size_t compared = 0;
    for (NodeId id; id < seen_.end_id(); ++id.value) {
      const SharedNodeProof node = proof.of(id);
      for (std::size_t i = 0; i < seen_[id].size(); ++i) {
        const Extent& extent = seen_[id].data()[i];
        if (!extent.any) continue;
        const ChannelProof& run = *std::ranges::find_if(
            node->runs, [&](const ChannelProof& one) { return i / slots < one.channels.end(); });
        const Interval* proved = i % slots == slots - 1
                                     ? &run.result
                                     : run.intermediates.find(static_cast<whg1::Key>(i % slots));
        ++compared;
        if (proved != nullptr && proved->holds({extent.lo, extent.hi})) continue;
        FAIL("node ", id.value, ", channel ", i / slots, ", key ", i % slots, ": ",
             to_text({extent.lo, extent.hi}), " leaves ",
             (proved != nullptr ? to_text(*proved) : "nothing"));
      }
    }
    return compared;
  }

 private:
  static constexpr std::size_t slots = whg1::key_table.size() + 1;
  struct Extent {
    bool any = false;
    Int128 lo = 0;
    Int128 hi = 0;
  };

  const whg1::Graph& graph_;
  Table<NodeId, std::vector<Extent>> seen_;
  Extent* current_ = nullptr;
};

Proof prove_all(const whg1::LoadedGraph& loaded, const GraphBounds& certified, double work = 1e9,
                const Effort& effort = {}) {
  std::set<NodeId> all;
  for (NodeId id; id < loaded.graph.nodes.end_id(); ++id.value) all.insert(id);
  return prove(loaded, certified, {convolutions_behind(loaded.graph, all), work}, effort);
}

void require_no_wider(const Proof& proof, const GraphBounds& certified) {
  for (NodeId id; id < proof.kept.end_id(); ++id.value) {
    if (!proof.of(id)->proved) continue;
    REQUIRE(certified[id].outputs.front().result.holds(proof.of(id)->result()));
    for (const auto& [key, interval] : certified[id].intermediates)
      REQUIRE(interval.holds(proof.of(id)->hull(key).value_or(interval)));
  }
}

std::size_t require_random_decodes_within(const Proof& proof, const GeneratedGraph& made,
                                          std::uint64_t seed) {
  ByChannel seen(made.loaded.graph);
  Random random(seed);
  for (int decode = 0; decode < 12; ++decode) seen.run(random_request(made, random));
  return seen.require_within(proof);
}

TEST_CASE("tight: every input of small networks, at several sizes, stays within the linear proof") {
  const std::uint64_t count = cases(2700);
  std::uint64_t compared = 0;
  std::uint64_t gained = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made =
        (seed % 7 < 2 ? small_network_rounding_twice : small_network)(seed, 2 + seed % 4, {});
    const GraphBounds certified = bound_graph(made.loaded);
    // Some proofs are cut short by their work, and some by the clock.
    Effort effort;
    if (seed % 16 == 1)
      effort.expired = [calls = std::make_shared<std::uint64_t>(0), seed] {
        return ++*calls > seed % 200;
      };
    const Proof proof = prove_all(made.loaded, certified, seed % 8 == 0 ? 3e4 : 1e6, effort);
    require_no_wider(proof, certified);
    if (proof.kept.back()->result() != prove(made.loaded, certified).kept.back()->result())
      ++gained;

    ByChannel seen(made.loaded.graph);
    for (const whg1::Size size : {whg1::Size{1, 1}, {1, 2}, {2, 1}, {2, 2}, {1, 4}, {4, 1}}) {
      for_each_input(made.loaded.graph, size, 16,
                     [&](const whg1::Request& request) { seen.run(request); });
    }
    if (seed % 4 == 0)
      for_each_input(made.loaded.graph, {3, 4}, 6,
                     [&](const whg1::Request& request) { seen.run(request); });
    compared += seen.require_within(proof);
  }
  CHECK(compared > 30 * count);
  CHECK(gained > count / 5);
}

TEST_CASE("tight: graphs of all operators stay within their channels' intervals") {
  std::uint64_t compared = 0;
  for (std::uint64_t seed = 0; seed < cases(600); ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made = generate_graph(seed, seed % 2 == 0 ? Scale::tiny : Scale::edges, 5);
    const GraphBounds certified = bound_graph(made.loaded);
    const Proof proof = prove_all(made.loaded, certified);
    require_no_wider(proof, certified);
    compared += require_random_decodes_within(proof, made, seed);
  }
  CHECK(compared > 10 * cases(600));
}

TEST_CASE("tight: linear operators at the edges of the widths stay within the proof") {
  std::uint64_t compared = 0;
  for (std::uint64_t seed = 0; seed < cases(400); ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made = generate_graph(seed, Scale::edges, 5,
                                               {"conv", "conv", "conv_transpose", "rescale", "relu",
                                                "leaky", "clamp", "add", "pixel_shuffle", "crop"});
    const Proof proof = prove_all(made.loaded, bound_graph(made.loaded));
    compared += require_random_decodes_within(proof, made, seed);
  }
  CHECK(compared > 10 * cases(400));
}

TEST_CASE("tight: nothing downstream of a saturated node counts as proved") {
  std::uint64_t unproved = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made =
        generate_graph(seed, Scale::wild, 8, {"conv", "mul", "rescale", "igdn", "relu"});
    const GraphBounds certified = bound_graph(made.loaded);
    const Proof proof = prove_all(made.loaded, certified);
    std::set<TensorId> tainted;
    for (NodeId id; id < proof.kept.end_id(); ++id.value) {
      const whg1::Node& node = made.loaded.graph.nodes[id];
      if (!certified[id].saturated && std::ranges::none_of(node.inputs, [&](TensorId input) {
            return tainted.contains(input);
          }))
        continue;
      tainted.insert(node.outputs.begin(), node.outputs.end());
      REQUIRE_FALSE(proof.of(id)->proved);
      ++unproved;
    }
  }
  CHECK(unproved > 0);
}

TEST_CASE("tight: a node whose proof is not kept is proved again, to the same intervals") {
  // Channel c gives (c + 1) * x, whatever comes before it.
  constexpr std::uint32_t channels = 3000;
  whg1::GraphBuilder builder;
  const TensorId x = builder.input(1, {-2, 5});
  std::vector<std::int64_t> weights(channels);
  std::iota(weights.begin(), weights.end(), 1);
  for (int copy = 0; copy < 5; ++copy)
    builder.node(whg1::Conv{.out_channels = channels,
                            .requant = requant_of(builder),
                            .weights = builder.array(weights, whg1::Width::i16)},
                 {x}, channels);
  builder.then(whg1::Relu());
  const Built built(builder);
  const GraphBounds certified = bound_graph(built.loaded);
  const Proof proof = prove(built.loaded, certified);
  REQUIRE((proof.kept[{0}] && !proof.kept[{4}] && !proof.kept[{5}]));
  CHECK((proof.of({4})->runs.at(9).result == Interval{-20, 50}));
  CHECK((proof.of({5})->runs.at(9).result == Interval{0, 50}));
}

TEST_CASE("tight: a channel's sums are the same on both sides of the width of a word") {
  for (const std::uint32_t bits : {8U, 59U, 60U, 61U, 62U, 63U, 100U}) {
    CAPTURE(bits);
    whg1::GraphBuilder builder;
    builder.input(3, any_element);
    builder.then(
        whg1::Conv{.requant = requant_of(builder), .weights = array_of(builder, {3, -2, 1})}, 1);
    const Kernel kernel = Kernel::of(builder.graph(), builder.graph().nodes.front()).value();
    // With the offset of 1, each activation is from 0 to x.
    const Int128 x = Int128{1} << bits;
    bool saturated = false;
    const ChannelSums sums(kernel, std::vector(3, Interval{-1, x - 1}), 1,
                           IntervalArithmetic(saturated));
    CHECK((sums.of_all_terms(0, Reach::inside).term == Interval{-2 * x, 3 * x}));
    CHECK((sums.of_all_terms(0, Reach::inside).partial == Interval{-2 * x, 4 * x}));
    CHECK((sums.of_few_terms(0, 1) == Interval{-2 * x, 3 * x}));
    CHECK((sums.of_few_terms(0, 5) == Interval{-2 * x, 4 * x}));
  }
}

TEST_CASE("tight: no proof of a graph of any operators contradicts its certificate") {
  for (const Scale scale : {Scale::tiny, Scale::edges, Scale::wild}) {
    for (std::uint64_t seed = 0; seed < cases(150); ++seed) {
      INFO("scale ", static_cast<int>(scale), ", seed ", seed);
      const GeneratedGraph made = generate_graph(seed, scale, 8);
      CHECK_NOTHROW(prove_all(made.loaded, bound_graph(made.loaded)));
    }
  }
}

TEST_CASE("tight: a channel with no negative input has no leaky.p, and a contradiction is a bug") {
  whg1::GraphBuilder builder;
  builder.input(2, {1, 5});
  builder.then(whg1::Rescale{
      {.bias_kind = whg1::BiasKind::pre,
       .shifts = builder.single(0, whg1::Width::i8),
       .biases = builder.array(std::vector<std::int64_t>{0, -10}, whg1::Width::i32)}});
  builder.then(whg1::Leaky{3, 0});
  const Built built(builder);
  const GraphBounds certified = bound_graph(built.loaded);
  const NodeProof leaky = *prove(built.loaded, certified).kept.back();
  CHECK(leaky.runs.at(0).intermediates.find(Key::leaky_p) == nullptr);
  CHECK((leaky.hull(Key::leaky_p) == Interval{-27, -15}));

  const Interval elsewhere{1000, 2000};
  for (const auto& falsify : std::initializer_list<std::function<void(NodeBounds&)>>{
           [&](NodeBounds& node) { node.outputs.front().result = elsewhere; },
           [&](NodeBounds& node) { node.outputs.front().interval = elsewhere; },
           [&](NodeBounds& node) {
             (node.intermediates = {}).record(Key::leaky_p, {}, elsewhere);
           }}) {
    GraphBounds wrong = certified;
    falsify(wrong.back());
    CHECK_THROWS_AS(prove(built.loaded, wrong), Bug);
  }
}

}  // namespace
}  // namespace wai::test
