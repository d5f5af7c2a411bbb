#include "tests/support/small_network.hpp"

#include <cmath>
#include <cstdlib>

#include "bounds/profile.hpp"
#include "whg1/builder.hpp"
#include "whg1/expand.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {
namespace {

using namespace whg1;

class NetworkMaker {
 public:
  NetworkMaker(Random& random, Size max_size, bool rounds_twice)
      : random_(random), rounds_twice_(rounds_twice), flat_(random.between(0, 2)) {
    const std::int64_t lo = random.pick({-2, -1, -1, 0, 0, 1, 5, -9});
    builder_.input(random.one_in(3) ? 2 : 1, {lo, lo + random.pick({1, 1, 1, 2, 3})}, max_size);
  }

  GeneratedGraph make(std::size_t nodes) && {
    for (std::size_t i = 0; i + 1 < nodes; ++i) {
      if (i % 2 == 0 && !random_.one_in(4)) {
        convolve();
      } else {
        bend_or_move();
      }
      if (random_.one_in(6))
        builder_.set_policy(builder_.last(), random_.one_in(6) ? Policy::check : Policy::saturate,
                            range());
    }
    convolve();
    GeneratedGraph made = expanded(std::move(builder_));
    if (!meets(made.loaded.graph, bounds::bound_graph(made.loaded), bounds::Profile::acc64))
      throw Refusal("too wide");
    return made;
  }

 private:
  Range range() { return {random_.in({-12, 1}), random_.in({1, 12})}; }

  IntArray array(std::size_t count, Range range, Width width) {
    std::vector<std::int64_t> values(count);
    for (std::int64_t& value : values) value = random_.in(range);
    return builder_.array(values, width);
  }

  Requant requant(std::uint32_t channels) {
    Requant rq{
        .rounding = random_.pick({Rounding::floor, Rounding::half_up, Rounding::half_even}),
        .bias_kind = random_.pick({BiasKind::none, BiasKind::pre, BiasKind::pre, BiasKind::post}),
        .multiplier_spread = random_.pick({Spread::none, Spread::shared, Spread::per_channel})};
    rq.shifts = array(1, {0, 3}, Width::i8);
    if (rq.multiplier_spread != Spread::none)
      rq.multipliers =
          array(rq.multiplier_spread == Spread::shared ? 1 : channels, {-4, 6}, Width::i32);
    if (rq.bias_kind != BiasKind::none) rq.biases = array(channels, {-9, 9}, Width::i32);
    if (!rounds_twice_ || random_.one_in(5)) return rq;
    rq.rounding = Rounding::twice;
    rq.shift_spread = rq.multiplier_spread = random_.pick({Spread::shared, Spread::per_channel});
    std::vector<std::int64_t> shifts;
    std::vector<std::int64_t> multipliers;
    while (shifts.size() < (rq.shift_spread == Spread::shared ? 1 : channels)) {
      shifts.push_back(random_.in({30, 34}));
      multipliers.push_back(random_.in({-12, 20}) * (std::int64_t{1} << 28) +
                            random_.pick({0, 0, 0, 1, 77777777}));
    }
    rq.shifts = builder_.array(shifts, Width::i8);
    rq.multipliers = builder_.array(multipliers, Width::i64);
    return rq;
  }

  // Most networks work along one axis, so that an input as long as their field can be enumerated.
  Axis axis(std::uint32_t which, bool transposed) {
    if (flat_ == which) return {};
    const std::uint32_t kernel = random_.between(1, transposed ? 4 : 3);
    return {kernel, random_.pick<std::uint32_t>({1, 1, 2, 2, 3}),
            random_.between(0, transposed ? kernel / 2 : kernel),
            transposed ? random_.between(0, 2) : 0};
  }

  void convolve() {
    const std::uint32_t in = builder_.channels();
    const bool transposed = random_.one_in(2);
    const std::uint32_t groups = !transposed && random_.one_in(3) ? in : 1;
    const std::uint32_t out = groups * random_.between(1, groups == 1 ? 4 : 2);
    const Axis rows = axis(0, transposed);
    const Axis columns = axis(1, transposed);
    const IntArray weights =
        array(std::size_t{out} * (in / groups) * rows.kernel * columns.kernel, {-4, 4}, Width::i8);
    if (transposed) {
      builder_.then(ConvTranspose{out, rows, columns, requant(out), weights}, out);
    } else {
      builder_.then(Conv{out, groups, rows, columns, requant(out), weights}, out);
    }
  }

  // A branch that keeps the size, joined to its start.
  void residual() {
    const TensorId start = builder_.last();
    const std::uint32_t channels = builder_.channels();
    const Axis same{3, 1, 1};
    const Axis rows = flat_ == 0 ? Axis{} : same;
    const Axis columns = flat_ == 1 ? Axis{} : same;
    builder_.then(Conv{channels, 1, rows, columns, requant(channels),
                       array(std::size_t{channels} * channels * rows.kernel * columns.kernel,
                             {-3, 3}, Width::i8)});
    if (random_.one_in(2)) builder_.then(Relu{});
    const bool adds = !random_.one_in(4);
    builder_.node(adds ? Operator(Add{}) : Concat{}, {start, builder_.last()},
                  adds ? channels : 2 * channels);
  }

  void move() {
    const std::uint32_t channels = builder_.channels();
    const TensorId last = builder_.last();
    const SubposOrder order = random_.pick<SubposOrder>({{0, 1, 2, 3}, {3, 0, 2, 1}, {1, 2, 3, 0}});
    const std::uint32_t kind = random_.between(0, 8);
    if (kind <= 1 && channels % 4 == 0) {
      builder_.then(PixelShuffle{2}, channels / 4);
    } else if (kind == 2 && channels % 2 == 0) {
      builder_.then(ChunkAdd{}, channels / 2);
    } else if (kind == 3) {
      builder_.then(PadRep{2});
      builder_.then(PixelUnshuffle{2}, 4 * channels);
    } else if (kind == 4) {
      const TensorId other = builder_.then(Rescale{requant(channels)});
      builder_.node(SubposMerge{order}, {last, other, other, last}, channels);
      if (random_.one_in(2)) builder_.then(SubposSplit{order});
    } else if (kind == 5) {
      builder_.then(Crop{std::int64_t{flat_ == 0 ? 0 : 1}, random_.in({0, flat_ == 1 ? 0 : 1}),
                         std::int64_t{1}, std::int64_t{flat_ == 1 ? 1 : 2}});
    } else if (kind == 6) {
      builder_.node(CropTo{}, {last, TensorId{0}}, channels);
    } else {
      builder_.then(Split{channels / 2, channels - channels / 2}, channels - channels / 2);
    }
  }

  void bend_or_move() {
    const std::uint32_t kind = random_.between(0, 11);
    if (kind <= 3) builder_.then(Relu{});
    if (kind == 4) builder_.then(Leaky{random_.in({-5, 9}), random_.between(0, 3)});
    if (kind == 5) builder_.then(Clamp{range()});
    if (kind == 6)
      builder_.then(random_.one_in(2) ? Operator(Abs{}) : Rescale{requant(builder_.channels())});
    if (kind == 7) builder_.then(Rescale{requant(builder_.channels())});
    if (kind == 8 || kind == 9) residual();
    if (kind >= 10) move();
  }

  Random& random_;
  bool rounds_twice_;
  std::uint32_t flat_;  // the axis with no kernel, or 2 for neither
  GraphBuilder builder_;
};

GeneratedGraph first_valid(std::uint64_t seed, std::size_t nodes, Size max_size,
                           bool rounds_twice) {
  for (Random random(seed);;) {
    try {
      return NetworkMaker(random, max_size, rounds_twice).make(nodes);
    } catch (const Refusal&) {
      continue;
    }
  }
}

}  // namespace

GeneratedGraph expanded(GraphBuilder builder) {
  const auto owner = std::make_shared<GraphBuilder>(std::move(builder));
  Graph& graph = owner->graph();
  graph.outputs = {owner->last()};
  GeneratedGraph made{expand(graph), {}, {}};
  made.file.keep_alive(owner);
  load_graph(made.file);
  made.loaded = {graph, plan_at_load(graph)};
  return made;
}

GeneratedGraph small_network(std::uint64_t seed, std::size_t nodes, Size max_size) {
  return first_valid(seed, nodes, max_size, false);
}

GeneratedGraph small_network_rounding_twice(std::uint64_t seed, std::size_t nodes, Size max_size) {
  return first_valid(seed, nodes, max_size, true);
}

void for_each_input(const Graph& graph, Size size, std::size_t most,
                    const std::function<void(const Request&)>& visit) {
  const TensorDecl& input = graph.tensors[graph.inputs.front().tensor];
  Request request{
      {{input.channels, size,
        std::vector(std::size_t{input.channels} * size.height * size.width, input.range.lo)}}};
  std::vector<std::int64_t>& data = request.inputs.front().data;
  const bool enumerable =
      std::pow(input.range.hi - input.range.lo + 1, data.size()) <= static_cast<double>(most);
  Random random(data.size());
  for (std::size_t visited = 0; visited < most; ++visited) {
    visit(request);
    if (!enumerable) {
      for (std::int64_t& value : data) value = random.pick({input.range.lo, input.range.hi});
      continue;
    }
    std::size_t digit = 0;
    for (; digit < data.size() && data[digit] == input.range.hi; ++digit)
      data[digit] = input.range.lo;
    if (digit == data.size()) return;
    ++data[digit];
  }
}

std::uint64_t cases(std::uint64_t usual) {
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  usual /= 10;
#endif
#endif
  const char* rounds = std::getenv("WAI_TEST_ROUNDS");
  return rounds == nullptr ? usual : usual * std::stoul(rounds);
}

}  // namespace wai::test
