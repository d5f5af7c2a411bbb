// The fast evaluator gives what the plain one gives.
#include "whg1/fast/fast.hpp"

#include <doctest/doctest.h>

#include "tests/support/graphs.hpp"
#include "tests/support/small_network.hpp"
#include "whg1/fast/kernels.hpp"

namespace wai::test {
namespace {

using namespace whg1;

void backwards(std::size_t count, const std::function<void(std::size_t)>& task) {
  while (count > 0) task(--count);
}

std::array<fast::Machine, 2> machines() {
  return {{{one_by_one, Lanes::baseline}, {backwards, best_lanes()}}};
}

struct EveryTensor final : Observer {
  bool wants_intermediates() const override { return false; }
  void result(TensorId /*tensor*/, const Tensor& values) override { results.push_back(values); }

  std::vector<Tensor> results;
};

// An empty tensor stands for an overflow.
std::vector<Tensor> results_of(const Evaluator& evaluator, const Graph& graph,
                               const Tensor& input) try {
  NoObserver nobody;
  const Plan plan = plan_decode(graph, {&input.size, 1}, {});
  return evaluator(graph, graph.nodes.front(), std::array{&input}, {}, plan.back(), nobody);
} catch (const Overflow&) {
  return {Tensor()};
}

// Of so many bits: anywhere, or all at one end, where sums are at their largest.
std::vector<std::int64_t> values_of(std::size_t count, std::uint32_t bits, Random& random) {
  const Range range{static_cast<std::int64_t>(-(Int128{1} << (bits - 1))),
                    static_cast<std::int64_t>((Int128{1} << (bits - 1)) - 1)};
  std::vector<std::int64_t> values(count, random.pick({range.lo, range.lo + 1, range.hi}));
  if (!random.one_in(3)) std::ranges::generate(values, [&] { return random.in(range); });
  return values;
}

Axis random_axis(Random& random) {
  const std::uint32_t kernel = random.pick({1U, 1U, 2U, 3U, 3U, 5U});
  return {kernel, random.pick({1U, 1U, 2U, 3U}), random.between(0, kernel), 0};
}

}  // namespace

TEST_CASE(
    "fast: every tensor of random graphs, and every refusal, is that of the plain evaluator") {
  std::size_t completed = 0;
  for (std::uint64_t seed = 0; seed < cases(1500); ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made =
        seed % 3 == 0
            ? generate_graph(seed, Scale::edges, 6)
            : generate_graph(seed, seed % 3 == 1 ? Scale::edges : Scale::tiny, 3,
                             {"conv", "conv_transpose", "rescale", "chscale", "mul", "add"});
    Random random(seed);
    const std::array requests{random_request(made, random), random_request(made, random)};
    const auto decoded_by = [&](const Evaluator& evaluator) {
      Decoder decoder(made.loaded.graph, default_cost_limit, evaluator);
      EveryTensor seen;
      std::vector<std::string> outcomes;
      for (const Request& request : requests)
        outcomes.push_back(outcome_of([&] { decoder.decode(request, seen); }));
      return std::pair(outcomes, seen.results);
    };
    const auto right = decoded_by(evaluate_node);
    for (const fast::Machine& machine : machines())
      REQUIRE((decoded_by(fast::evaluator(machine)) == right));
    completed += right.first.front() == "ok" ? 1 : 0;
  }
  CHECK(completed > cases(1500) / 2);
}

TEST_CASE("fast: convolutions of several blocks, with operands at the edges of each width") {
  std::size_t compared = 0;
  std::size_t shortened = 0;
  for (std::uint64_t seed = 0; seed < cases(400); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const bool is_transposed = random.one_in(3);
    const std::uint32_t groups = is_transposed ? 1 : random.pick({1U, 1U, 3U});
    // Many terms, many channels, or many positions.
    const std::uint32_t depth = seed % 4 == 0 ? random.between(120, 300) : random.between(1, 5);
    const std::uint32_t fan = seed % 4 == 1 ? random.between(170, 530) : random.between(1, 6);
    const std::uint32_t side = seed % 4 == 2 ? 48 : (seed % 4 == 3 ? 12 : 4);
    const Size size{random.between(side / 2, side), random.between(side / 2, side)};
    const std::uint32_t weight_bits = random.pick({8U, 8U, 12U, 16U, 17U, 32U});

    GraphBuilder builder;
    builder.input(groups * depth, any_element);
    const Axis rows = random_axis(random);
    const Axis columns = random_axis(random);
    const std::vector<std::int64_t> values = values_of(
        std::size_t{groups} * fan * depth * rows.kernel * columns.kernel, weight_bits, random);
    const IntArray weights = builder.array(values, smallest_width(values, Width::i8));
    builder.then(is_transposed
                     ? Operator(ConvTranspose{fan, rows, columns, requant_of(builder), weights})
                     : Conv{groups * fan, groups, rows, columns, requant_of(builder), weights},
                 groups * fan);
    const Graph& graph = builder.graph();
    if (outcome_of([&] { plan_decode(graph, {&size, 1}, {}); }) != "ok") continue;

    const Tensor input{groups * depth, size,
                       values_of(std::size_t{groups} * depth * size.height * size.width,
                                 random.pick({8U, 9U, 12U, 16U, 17U, 28U, 32U, 33U}), random)};
    const std::vector<Tensor> right = results_of(evaluate_node, graph, input);
    for (const fast::Machine& machine : machines())
      REQUIRE((results_of(fast::evaluator(machine), graph, input) == right));
    ++compared;
    NoObserver nobody;
    const std::array inputs{&input};
    const ScalarValues none;
    const NodeRun run{inputs, none, nobody, groups * fan,
                      plan_decode(graph, {&size, 1}, {}).back()};
    const Operator& op = graph.nodes.front().op;
    if (is_transposed ? fast::sums_of(std::get<ConvTranspose>(op), run, {})
                      : fast::sums_of(std::get<Conv>(op), run, {}))
      ++shortened;
  }
  CHECK(compared > cases(400) / 2);
  CHECK(shortened > compared / 2);
}

TEST_CASE("fast: every rounding, at ties and at the edge of 64 bits") {
  for (std::uint64_t seed = 0; seed < cases(6000); ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Bits width{random.pick({8U, 20U, 31U, 32U, 64U})};
    const bool is_pre = random.one_in(2);
    GraphBuilder builder;
    builder.input(1, any_element);
    builder.then(Rescale{
        requant_of(builder, {.multiplier = random.edge(width),
                             .shift = random.between(0, 66),
                             .rounding = random.pick({Rounding::floor, Rounding::half_up,
                                                      Rounding::half_even, Rounding::twice}),
                             .pre_bias = is_pre ? random.edge(width) : 0,
                             .post_bias = is_pre ? 0 : random.edge()})});
    Tensor input{1, {1, 11}, std::vector<std::int64_t>(11)};
    std::ranges::generate(input.data, [&] { return random.edge(width); });
    const std::vector<Tensor> right = results_of(evaluate_node, builder.graph(), input);
    for (const fast::Machine& machine : machines())
      REQUIRE((results_of(fast::evaluator(machine), builder.graph(), input) == right));
  }
}

}  // namespace wai::test
