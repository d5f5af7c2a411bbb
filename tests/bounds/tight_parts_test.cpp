// What the linear proof gains, and where it stops. The values are worked out by hand.
#include <doctest/doctest.h>

#include "bounds/tight/cone.hpp"
#include "bounds/tight/proof.hpp"
#include "bounds/tight/through_kernel.hpp"
#include "tests/support/graphs.hpp"

namespace wai::test {
namespace {

using namespace bounds;

const Interval nothing_left{0, 0};
const Interval any_difference{-5, 5};

// Its input lies in [0, 5].
struct Network : whg1::GraphBuilder {
  TensorId sum(TensorId of, const std::vector<std::int64_t>& weights, whg1::Axis columns = {}) {
    return node(
        whg1::Conv{
            .columns = columns, .requant = requant_of(*this), .weights = array_of(*this, weights)},
        {of}, 1);
  }
  TensorId both(TensorId first, TensorId second) {
    return node(whg1::Concat(), {first, second}, 2);
  }

  // With a linear proof of the last node.
  ChannelProof last_proved() && {
    const Built built(std::move(*this));
    const GraphBounds certified = bound_graph(built.loaded);
    const NodeId last{certified.end_id().value - 1};
    return prove(built.loaded, certified, {{last}, 1e12}).of(last)->runs.front();
  }

  TensorId x = input(1, {0, 5});
};

TEST_CASE("tight: a tensor cancels itself only where both ways read the same element") {
  Network same;
  const auto cropped = [&] {
    return same.node(whg1::Crop{std::int64_t{0}, std::int64_t{1}, std::int64_t{1}, std::int64_t{2}},
                     {same.x}, 1);
  };
  same.sum(same.both(cropped(), cropped()), {1, -1});
  CHECK((std::move(same).last_proved().result == nothing_left));

  // x[2i] - x[i] is 0 at i = 0 alone.
  Network scales;
  const TensorId even = scales.sum(scales.x, {1}, {.stride = 2});
  scales.sum(scales.both(even, scales.node(whg1::CropTo(), {scales.x, even}, 1)), {1, -1});
  CHECK((std::move(scales).last_proved().result == any_difference));
}

TEST_CASE("tight: a proof goes through strides of up to 2^24") {
  for (const std::uint32_t past : {0U, 1U}) {
    Network network;
    network.sum(network.both(network.x, network.x), {1, -1}, {.stride = (1U << 24U) + past});
    CHECK((std::move(network).last_proved().result == (past == 0 ? nothing_left : any_difference)));
  }
}

TEST_CASE("tight: the partial sums are proved as well as the finished one") {
  Network network;
  const TensorId rest =
      network.then(whg1::Rescale{requant_of(network, {.multiplier = -1, .post_bias = 5})});
  network.sum(network.both(network.x, rest), {1, 1});
  CHECK((std::move(network).last_proved().intermediates.at(Key::conv_acc) == Interval{0, 5}));
}

TEST_CASE("tight: past 2^15 channels, the tensors that no later node reads make room") {
  const auto add_unread = [](Network& network, std::uint32_t channels) {
    for (const std::uint32_t part : {16000U, 16000U, channels - 32000})
      network.node(whg1::Fill{std::int64_t{1}}, {network.last()}, part);
  };
  for (const std::uint32_t past : {0U, 1U}) {
    Network early;
    const TensorId twice = early.both(early.x, early.x);
    add_unread(early, (1U << 15U) - 3 + past);
    early.sum(twice, {1, -1});
    CHECK((std::move(early).last_proved().result == (past == 0 ? nothing_left : any_difference)));
  }
  Network late;
  add_unread(late, 40000);
  late.sum(late.both(late.x, late.x), {1, -1});
  CHECK((std::move(late).last_proved().result == nothing_left));
}

TEST_CASE("tight: the work of a proof follows from the positions that its forms cover") {
  Network network;
  const TensorId positive = network.then(whg1::Relu());
  network.then(whg1::ConvTranspose{.rows = {2, 2},
                                   .columns = {2, 2},
                                   .requant = requant_of(network),
                                   .weights = array_of(network, {1, 1, 1, 1})});
  const whg1::Graph& graph = network.graph();
  Steps steps(graph.tensors.size());
  for (TensorStep& step : steps) step.values.inside = {{0, 5}};
  steps[positive].node = &graph.nodes.front();
  const whg1::Node& last = graph.nodes.back();
  // At each of 4 phases, one tap and then one element of the relu take 12 each.
  CHECK(cone_of(graph, steps, last, Kernel::of(graph, last).value(), 1e9).work == 96);
  steps[positive].values.inside.clear();
  CHECK(cone_of(graph, steps, last, Kernel::of(graph, last).value(), 1e9).work == 0);
}

TEST_CASE("tight: an igdn of channels that share an interval has the certified bounds") {
  whg1::GraphBuilder builder;
  builder.input(3, {-3, 5});
  builder.then(whg1::Igdn{.gamma = array_of(builder, {1, 1, 2, 0, 0, 1, 0, 1, 0}),
                          .beta = array_of(builder, {0, 0, 0})});
  const Built built(builder);
  const GraphBounds certified = bound_graph(built.loaded);
  // The root of 4 * 25 is 10.
  CHECK((prove(built.loaded, certified).of({0})->runs.front().result == Interval{-30, 50}));
}

TEST_CASE("tight: a line above a function is its chord, and one above its negative its flat part") {
  const auto line_of = [](Range range, std::int64_t slope, std::int64_t weight) {
    const auto leaky = [&](std::int64_t x) { return x < 0 ? slope * x : (slope == -3 ? x : 0); };
    const Line line = PiecewiseLinear(range, {0}, leaky).above(weight);
    return std::pair(line.slope, static_cast<std::int64_t>(line.constant));
  };
  using Pair = std::pair<std::int64_t, std::int64_t>;
  CHECK((line_of({-2, 2}, -2, 1) == Pair{-1, 2}));
  CHECK((line_of({-2, 2}, -2, -1) == Pair{0, 0}));
  // Below (-1, 3), (0, 0) and (1, 1), the slopes -1 and 1 leave the same area. The first counts.
  CHECK((line_of({-1, 1}, -3, -1) == Pair{1, 0}));
}

TEST_CASE("tight: a form refuses what would overflow") {
  constexpr std::int64_t far = std::int64_t{1} << 28U;
  CHECK_NOTHROW(Form(1, {{far, far}, {-far, -far}}));
  CHECK_THROWS_AS(Form(1, {{far + 1, far + 1}, {0, 0}}), FormTooLarge);
  CHECK_THROWS_AS(Form(1, {{0, 0}, {-far - 1, -far - 1}}), FormTooLarge);

  // Eight products of -2^125 would wrap to 0.
  whg1::GraphBuilder builder;
  builder.input(1, {0, 1});
  builder.then(whg1::Conv{.out_channels = 8,
                          .requant = requant_of(builder),
                          .weights = array_of(builder, std::vector(8, int64_min))},
               8);
  Form on_sums(8, {{0, 0}, {0, 0}});
  for (std::size_t i = 0; i < 8; ++i) on_sums.add(i, most_coefficient);
  const Kernel kernel = Kernel::of(builder.graph(), builder.graph().nodes.front()).value();
  CHECK_THROWS_AS(TapOrder(kernel).substitute(on_sums, {}), FormTooLarge);
}

}  // namespace
}  // namespace wai::test
