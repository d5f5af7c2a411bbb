// Soundness, one operator at a time: every small interval, small parameters, and every input.
#include <doctest/doctest.h>

#include "tests/support/generator.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/observed.hpp"

namespace wai::test {
namespace {

using namespace whg1;
// The intervals whose two ends some input must reach.
using ExactNames = std::vector<std::string_view>;

const ExactNames results{"result", "tensor"};
const ExactNames requantised{"mul.p", "rq.t", "rq.p", "rq.q", "rq.y", "result", "tensor"};
constexpr std::array roundings{Rounding::floor, Rounding::half_up, Rounding::half_even};

// Every interval within the integers of that width.
std::vector<Range> intervals(std::uint32_t bits) {
  std::vector<Range> all;
  const std::int64_t top = std::int64_t{1} << (bits - 1);
  for (std::int64_t lo = -top; lo < top; ++lo) {
    for (std::int64_t hi = lo; hi < top; ++hi) all.push_back({lo, hi});
  }
  return all;
}

GraphBuilder with_input(Range x, std::uint32_t channels = 1, Size size = {1, 1}) {
  GraphBuilder builder;
  builder.input(channels, x, size);
  return builder;
}

void compare(const Built& built, const Observed& observed, const ExactNames& exact) {
  std::string faults;
  for (const auto& comparison : observed.compare(bounds::bound_graph(built.loaded))) {
    const bool must_be_exact = std::ranges::count(exact, comparison.name) != 0;
    if (!comparison.sound() || (must_be_exact && comparison.reached != comparison.certified)) {
      faults += comparison.text() + '\n';
    }
  }
  const Range x = built.loaded.graph.tensors.front().range;
  REQUIRE_MESSAGE(faults.empty(), "x in [", x.lo, ", ", x.hi, "]: ", faults);
}

void check_every_input(GraphBuilder builder, const ExactNames& exact) {
  const Built built(std::move(builder));
  const Graph& graph = built.loaded.graph;
  Observed observed(graph);
  Decoder decoder(graph, default_cost_limit);
  const bool checks = graph.tensors.back().policy == Policy::check;
  for_each_request(graph, [&](const Request& request) {
    try {
      decoder.decode(request, observed);
    } catch (const Refusal&) {
      if (!checks) throw;
    }
  });
  compare(built, observed, exact);
}

void check_unary(const Operator& op, Range x, const ExactNames& exact) {
  GraphBuilder builder = with_input(x);
  builder.then(op);
  check_every_input(std::move(builder), exact);
}

std::vector<Requant::Channel> small_requants() {
  std::vector<Requant::Channel> all;
  for (const Rounding rounding : roundings) {
    for (const std::int64_t multiplier : {-3, 0, 1, 2}) {
      for (const std::uint32_t shift : {0U, 1U, 2U}) all.push_back({multiplier, shift, rounding});
    }
  }
  return all;
}

// Every list of that length over the values.
std::vector<std::vector<std::int64_t>> lists(std::size_t length,
                                             const std::vector<std::int64_t>& values) {
  std::vector<std::vector<std::int64_t>> all(1);
  while (length-- > 0) {
    std::vector<std::vector<std::int64_t>> longer;
    for (const auto& list : all) {
      for (const std::int64_t value : values) longer.emplace_back(list).push_back(value);
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace

TEST_CASE("exhaustive: relu, abs, clamp, leaky and lut16 are exact") {
  std::vector<std::int64_t> table(Lut16::entries);
  Random random(1);
  for (std::size_t i = 1; i < table.size(); ++i) table[i] = random.in({-32768, 32767});
  GraphBuilder storage;
  const Lut16 lut{no_exponent, no_exponent, array_of(storage, table, Width::i16)};
  for (const Range x : intervals(4)) {
    check_unary(Relu{}, x, results);
    check_unary(Abs{}, x, results);
    check_unary(lut, x, results);
    for (const Range range : intervals(2)) check_unary(Clamp{range}, x, results);
    for (const std::int64_t slope : {-3, 0, 1, 5}) {
      for (const std::uint32_t shift : {0U, 2U}) {
        check_unary(Leaky{slope, shift}, x, x.lo < 0 ? ExactNames{"leaky.p", "result"} : results);
      }
    }
  }
}

TEST_CASE("exhaustive: both policies are exact") {
  for (const Range x : intervals(3)) {
    for (const Range declared : intervals(3)) {
      for (const Policy policy : {Policy::saturate, Policy::check}) {
        GraphBuilder builder = with_input(x);
        builder.set_policy(builder.then(PadRep{1}), policy, declared);
        if (policy == Policy::check && (x.hi < declared.lo || x.lo > declared.hi)) {
          CHECK_THROWS_AS(bounds::bound_graph(Built(builder).loaded), Refusal);
        } else {
          check_every_input(builder, results);
        }
      }
    }
  }
}

TEST_CASE("exhaustive: rescale and chscale are exact") {
  for (const Range x : intervals(3)) {
    for (Requant::Channel rq : small_requants()) {
      for (const auto& [pre, post] : {std::pair{0, 0}, {-3, 0}, {2, 0}, {0, -5}}) {
        rq.pre_bias = pre;
        rq.post_bias = post;
        GraphBuilder builder = with_input(x);
        builder.then(Rescale{requant_of(builder, rq)});
        check_every_input(builder, requantised);
      }
      for (const Range rows : {Range{0, 1}, {1, 1}, {1, 2}}) {
        GraphBuilder builder = with_input(x);
        builder.then(Chscale{builder.scalar(rows), 3, rq.rounding,
                             static_cast<std::uint8_t>(rq.shift),
                             array_of(builder, {-7, rq.multiplier, 5})});
        check_every_input(builder, requantised);
      }
    }
  }
}

TEST_CASE("exhaustive: add, concat, crop_to and mul are exact") {
  for (const Range x : intervals(3)) {
    for (const Range y : intervals(3)) {
      GraphBuilder storage;
      const Mul mul{requant_of(storage, {-3, 1, Rounding::half_even})};
      for (const Operator& op : std::vector<Operator>{Add{}, Concat{}, CropTo{}, mul}) {
        GraphBuilder builder = with_input(x);
        builder.node(op, {{0}, builder.input(1, y, {1, 1})},
                     std::holds_alternative<Concat>(op) ? 2 : 1);
        check_every_input(builder, requantised);
      }
    }
  }
}

TEST_CASE("exhaustive: chunk_add, fill and the operators that move elements are exact") {
  struct Case {
    Operator op;
    std::uint32_t in_channels;
    Size size;
    std::uint32_t out_channels;
  };
  const std::vector<Case> cases{{ChunkAdd{}, 2, {1, 1}, 1},
                                {Split{1, 1}, 2, {1, 1}, 1},
                                {PixelShuffle{2}, 4, {1, 1}, 1},
                                {PixelUnshuffle{2}, 1, {2, 2}, 4},
                                {PadRep{3}, 1, {1, 2}, 1},
                                {Crop{0, 1, 2, 1}, 1, {2, 2}, 1},
                                {SubposSplit{{2, 0, 3, 1}}, 1, {2, 2}, 1},
                                {Fill{-9}, 1, {1, 1}, 2}};
  for (const Range x : intervals(3)) {
    for (const Case& one : cases) {
      GraphBuilder builder = with_input(x, one.in_channels, one.size);
      builder.then(one.op, one.out_channels);
      check_every_input(builder, results);
    }
    GraphBuilder filled = with_input({0, 0});
    filled.then(Fill{filled.scalar(x)});
    check_every_input(filled, results);
    for (std::size_t place = 0; place < 4; ++place) {
      GraphBuilder merged = with_input({0, 1});
      std::vector<TensorId> inputs(4);
      inputs[place] = merged.input(1, x, {1, 1});
      merged.node(SubposMerge{{1, 3, 0, 2}}, inputs, 1);
      check_every_input(merged, results);
    }
  }
}

// rq.t is bounded by all partial sums, and only the finished one reaches it, so it is not exact.
TEST_CASE("exhaustive: the terms and partial sums of conv and conv_transpose are exact") {
  for (const Range x : intervals(3)) {
    for (const auto& weights : lists(2, {-2, 0, 1, 3})) {
      for (const std::int64_t bias : {-4, 0, 3}) {
        const Requant::Channel rq{-3, 1, Rounding::half_up, bias};
        GraphBuilder conv = with_input(x, 1, {1, 2});
        conv.then(Conv{.columns = {.kernel = 2, .pad = 1},
                       .requant = requant_of(conv, rq),
                       .weights = array_of(conv, weights, Width::i8)});
        check_every_input(conv, {"conv.term", "conv.acc"});

        GraphBuilder transposed = with_input(x, 1, {1, 2});
        transposed.then(ConvTranspose{
            .columns = {.kernel = 3, .stride = 2, .output_pad = 1},
            .requant = requant_of(transposed, rq),
            .weights = array_of(transposed, {weights[0], -1, weights[1]}, Width::i64)});
        check_every_input(transposed, {"convT.term", "convT.acc"});
      }
    }
  }
}

TEST_CASE("exhaustive: the terms and partial sums of gram and apply are exact") {
  for (const Range x : intervals(2)) {
    for (const Range y : intervals(2)) {
      for (const Rounding rounding : roundings) {
        GraphBuilder gram = with_input(x, 1, {1, 2});
        gram.node(Gram{1, requant_of(gram, {1, 1, rounding})}, {{0}, gram.input(1, y, {1, 2})}, 1);
        check_every_input(gram, {"gram.term", "gram.acc"});
      }
      GraphBuilder apply = with_input(x, 2, {1, 2});
      apply.node(Apply{1, requant_of(apply, {1, 1, Rounding::half_even})},
                 {{0}, apply.input(2, y, {1, 1})}, 2);
      check_every_input(apply, {"apply.term", "apply.acc"});
    }
  }
}

TEST_CASE("exhaustive: igdn is exact up to its root") {
  for (const Range x : intervals(3)) {
    for (const auto& row : lists(2, {-3, 0, 2})) {
      for (const std::int64_t beta : {-2, 9}) {
        for (const std::uint32_t shift : {0U, 1U}) {
          GraphBuilder builder = with_input(x, 2);
          builder.then(Igdn{shift, 1 - shift, array_of(builder, {row[0], row[1], 1, row[0]}),
                            array_of(builder, {beta, 1})});
          check_every_input(builder, {"igdn.x2", "igdn.gx2", "igdn.term", "igdn.N", "igdn.r"});
        }
      }
    }
  }
}

TEST_CASE("exhaustive: the norms and softmax are sound, and exact in their first sums") {
  for (const Range x : intervals(3)) {
    for (const std::uint32_t count : {1U, 2U, 3U}) {
      for (const std::uint64_t epsilon : {1U, 3U, 4U}) {
        GraphBuilder layernorm = with_input(x, count);
        const IntArray gamma = array_of(layernorm, {-70000, 3, 65536}).slice(0, count);
        layernorm.then(LayernormC{epsilon, gamma, gamma});
        check_every_input(layernorm, {"ln.S", "rsq.num"});

        GraphBuilder l2norm = with_input(x, 1, {1, count});
        l2norm.then(L2norm{epsilon});
        check_every_input(l2norm, {"l2.T", "rsq.num"});
      }
      GraphBuilder softmax = with_input(x, 1, {1, count});
      softmax.then(Softmax{});
      check_every_input(softmax, count > 1 ? ExactNames{"sm.diff", "exp.negx"} : ExactNames{});
    }
  }
}

TEST_CASE("exhaustive: sigmoid and elu are sound, and exact in the exponential's argument") {
  const ExactNames argument{"exp.negx", "exp.nl"};
  // Around 0, around ln 2, and around the argument from which exp is 0.
  for (const std::int64_t centre : {0, 45426, -45426, -63 * 45426}) {
    for (const Range near : intervals(3)) {
      const Range x{centre + near.lo, centre + near.hi};
      check_unary(Sigmoid{}, x, argument);
      for (const std::int64_t alpha : {-70000, 0, 1, 65536}) {
        check_unary(Elu{alpha}, x, x.lo <= 0 ? argument : results);
      }
    }
  }
}

TEST_CASE("exhaustive: over a whole period, the exponential reaches the constants of its rule") {
  Tensor period{1, {1, 45426}};
  for (std::int64_t x = 0; x > -45426; --x) period.data.push_back(x);
  GraphBuilder builder = with_input({-45425, 0}, 1, period.size);
  builder.then(Elu{1});
  const Built built(builder);
  Observed observed(built.loaded.graph);
  Decoder(built.loaded.graph, default_cost_limit).decode({{period}}, observed);
  compare(built, observed, {"exp.negx", "exp.t2"});
}

}  // namespace wai::test
