// The pass, with its weight summaries and shortcuts, against the specification's own way.
#include "tests/bounds/specified.hpp"

#include <doctest/doctest.h>

#include <set>

#include "bounds/pass.hpp"
#include "bounds/weights.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/graphs.hpp"

namespace wai::test {
namespace {

using namespace whg1;
using bounds::WeightSummary;

constexpr std::array widths{Width::i8, Width::i16, Width::i32, Width::i64};

NodeText text_of(const bounds::NodeBounds& node) {
  NodeText text{{"result", to_text(node.outputs[0].result)}};
  for (const auto& [key, span] : node.intermediates)
    text[std::string(name_of(key))] = to_text(span);
  if (node.saturated) text["saturated"] = "";
  for (std::size_t k = 0; k < node.outputs.size(); ++k) {
    text["out " + std::to_string(k)] = to_text(node.outputs[k].interval);
  }
  return text;
}

std::string lines_of(const NodeText& node) {
  std::string lines;
  for (const auto& [key, span] : node) lines += "\n  " + key + " " + span;
  return lines;
}

// Adds the operators that saturated.
void check_agreement(const LoadedGraph& loaded, std::set<std::string_view>& saturated) {
  const bounds::GraphBounds actual = bounds::bound_graph(loaded);
  const std::vector<NodeText> expected = specified_bounds(loaded);
  for (NodeId id; id < actual.end_id(); ++id.value) {
    const std::string_view op = name_of(loaded.graph.nodes[id].op);
    REQUIRE_MESSAGE(lines_of(text_of(actual[id])) == lines_of(expected[id.value]), "node ",
                    id.value, " ", std::string(op));
    if (actual[id].saturated) saturated.insert(op);
  }
}

Range ends_of(Width width) {
  const Int128 top = Int128{1} << (8 * size_of(width) - 1);
  return {static_cast<std::int64_t>(-top), static_cast<std::int64_t>(top - 1)};
}

// All at the low end, all at the high end, or random.
std::vector<std::int64_t> weights_of(std::size_t count, Width width, int style) {
  Random random(count);
  const Range ends = ends_of(width);
  std::vector<std::int64_t> weights(count, style == 0 ? ends.lo : ends.hi);
  if (style == 2) std::ranges::generate(weights, [&] { return random.in(ends); });
  return weights;
}

void add_weight(bounds::WeightSums& sums, std::optional<Range>& range, std::int64_t weight) {
  (weight > 0 ? sums.positive : sums.negative) += weight;
  range = range.value_or(Range{weight, weight}).joined({weight, weight});
}

}  // namespace

TEST_CASE("random graphs have the bounds of the term-by-term pass") {
  std::set<std::string_view> saturated;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    check_agreement(generate_graph(seed, Scale::wild, 6).loaded, saturated);
  }
}

TEST_CASE("so have graphs whose bounds pass 2^255") {
  std::set<std::string_view> saturated;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    for (std::size_t code = 1; code <= operator_count; ++code) {
      CAPTURE(seed);
      Recipe recipe = random_recipe(seed * 31 + code, Scale::wild, 5, {"mul", "mul", "rescale"});
      recipe.steps.push_back({code, seed});
      check_agreement(build(recipe).loaded, saturated);
    }
  }
  for (const char* op : {"conv", "igdn", "rescale", "mul", "gram"}) {
    CHECK_MESSAGE(saturated.contains(op), std::string(op));
  }
}

TEST_CASE("and graphs whose input is exactly at 2^127 or 2^255, or just inside") {
  // x * 2^63 * ... is made of rescales by -2^63 and one more factor.
  const auto raised = [](Range x, int times, std::int64_t factor) {
    GraphBuilder builder;
    builder.input(2, x, {1, 2});
    while (times-- > 0) builder.then(Rescale{requant_of(builder, {int64_min})});
    builder.then(Rescale{requant_of(builder, {factor})});
    return builder;
  };
  GraphBuilder storage;
  const Requant plain = requant_of(storage);
  const IntArray mixed = array_of(storage, {1, -1, -1, 1});
  const std::vector<Operator> ops{
      Conv{.out_channels = 2, .requant = plain, .weights = mixed},
      ConvTranspose{.out_channels = 2, .requant = plain, .weights = mixed},
      Igdn{0, 127, mixed, mixed.slice(0, 2)},
      Rescale{requant_of(storage, {1, 127, Rounding::half_even})},
      Rescale{requant_of(storage, {-1, 64, Rounding::half_up})},
      LayernormC{2, mixed.slice(0, 2), mixed.slice(2, 2)},
      Leaky{-1, 63},
      L2norm{},
      Softmax{},
      Sigmoid{},
      Elu{-1},
      Abs{},
      ChunkAdd{}};
  std::set<std::string_view> saturated;
  for (const Range x : {Range{-1, 1}, {0, 1}, {-1, -1}, {1, 2}}) {
    for (const auto& [times, factor] :
         {std::pair{1, 1}, {1, 2}, {2, 1}, {2, 2}, {4, 4}, {4, 7}, {4, 8}}) {
      for (const Operator& op : ops) {
        GraphBuilder builder = raised(x, times, factor);
        builder.then(op, std::holds_alternative<ChunkAdd>(op) ? 1 : 2);
        check_agreement(Built(builder).loaded, saturated);
      }
    }
  }
  for (const char* op : {"conv", "conv_transpose", "igdn", "layernorm_c", "l2norm", "chunk_add"}) {
    CHECK_MESSAGE(saturated.contains(op), std::string(op));
  }
  CHECK_FALSE(saturated.contains("abs"));
}

TEST_CASE("a summary of weights is their plain sums, at lengths that would overfill a lane") {
  for (const Width width : widths) {
    for (const std::size_t count : {1U, 7U, 33U, 32768U, 32769U, 70001U}) {
      for (int style = 0; style < 3; ++style) {
        const std::vector<std::int64_t> weights = weights_of(count, width, style);
        bounds::WeightSums sums;
        std::optional<Range> range;
        for (const std::int64_t weight : weights) add_weight(sums, range, weight);
        GraphBuilder storage;
        const IntArray array = storage.array(weights, width);
        for (const Lanes lanes : {Lanes::baseline, best_lanes()}) {
          CHECK_MESSAGE((bounds::summarise(array, lanes) == WeightSummary{sums, *range}), count);
        }
      }
    }
  }
}

TEST_CASE("a conv_transpose's summary is the plain sums of its classes, across blocks and lanes") {
  struct Shape {
    std::uint32_t in_channels;
    std::uint32_t out_channels;
    Axis rows;
    Axis columns;
  };
  for (const Shape& shape : {Shape{70001, 1, {1, 1}, {1, 1}},
                             {3, 150, {3, 2}, {5, 3}},
                             {2, 2, {2, 5}, {1100, 7}},
                             {2, 3, {5, 3}, {2, 4}}}) {
    const std::size_t taps = shape.rows.kernel * shape.columns.kernel;
    for (const Width width : widths) {
      for (const int style : {0, 2}) {
        const auto weights =
            weights_of(shape.in_channels * shape.out_channels * taps, width, style);
        using Classes = std::map<std::pair<std::size_t, std::size_t>, bounds::WeightSums>;
        std::vector<Classes> classes(shape.out_channels);
        std::vector<std::optional<Range>> ranges(shape.out_channels);
        for (std::size_t n = 0; n < weights.size(); ++n) {
          const std::size_t o = n / taps % shape.out_channels;
          const std::size_t i = n % taps / shape.columns.kernel;
          const std::size_t j = n % shape.columns.kernel;
          add_weight(classes[o][{i % shape.rows.stride, j % shape.columns.stride}], ranges[o],
                     weights[n]);
        }
        GraphBuilder storage;
        const ConvTranspose op{
            shape.out_channels, shape.rows, shape.columns, {}, storage.array(weights, width)};
        for (const Lanes lanes : {Lanes::baseline, best_lanes()}) {
          std::uint32_t next = 0;
          const auto use = [&](const bounds::TransposedSummary& summary) {
            std::vector<bounds::WeightSums> expected;
            for (const auto& one : classes.at(next)) expected.push_back(one.second);
            REQUIRE((summary.classes == expected && summary.range == ranges[next]));
            REQUIRE(summary.channel == next++);
          };
          bounds::summarise(op, use, lanes);
          CHECK(next == shape.out_channels);
        }
      }
    }
  }
}

}  // namespace wai::test
