// Soundness: what random graphs really compute lies within what the pass certifies.
#include <doctest/doctest.h>

#include <set>

#include "tests/support/generator.hpp"
#include "tests/support/observed.hpp"
#include "whg1/refusal.hpp"
#include "whg1/writer.hpp"

namespace wai::test {
namespace {

using namespace whg1;

struct Tally {
  std::size_t completed = 0;
  std::set<std::string_view> reached;
};

using Tamper = std::function<void(bounds::GraphBounds&)>;

// The first value that leaves its interval, or nothing.
std::string first_escape(const Recipe& recipe, Tally& tally, const Tamper& tamper = {}) {
  const GeneratedGraph generated = build(recipe);
  const Graph& graph = generated.loaded.graph;
  Observed observed(graph);
  Decoder decoder(graph, default_cost_limit);
  const auto decode = [&](const Request& request) {
    try {
      decoder.decode(request, observed);
      ++tally.completed;
    } catch (const Refusal&) {
      // What was computed before a refusal must be within its bounds too.
    }
  };
  try {
    Random random(recipe.seed);
    if (recipe.scale == Scale::tiny) for_each_request(graph, decode);
    for (int i = 0; i < 12; ++i) decode(random_request(generated, random));
  } catch (const Bug& overflow) {
    return overflow.what();
  }
  bounds::GraphBounds certified = bounds::bound_graph(generated.loaded);
  if (tamper) tamper(certified);
  for (const Observed::Comparison& comparison : observed.compare(certified)) {
    if (!comparison.sound()) return comparison.text();
    if (comparison.reached) tally.reached.insert(comparison.name);
  }
  return "";
}

std::string hex_of(const Pieces& file) {
  std::string hex;
  for (const std::uint8_t byte : file.joined()) {
    hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return hex;
}

Tally check_graphs(Scale scale, std::uint64_t seeds, std::size_t most_nodes) {
  Tally tally;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Recipe recipe = random_recipe(seed, scale, 1 + seed % most_nodes);
    if (first_escape(recipe, tally).empty()) continue;
    const Recipe least =
        shrunk(recipe, [&](const Recipe& part) { return !first_escape(part, tally).empty(); });
    FAIL("seed ", seed, ", shrunk to ", least.steps.size(),
         " node(s): ", first_escape(least, tally), "\ngraph: ", hex_of(build(least).file));
  }
  return tally;
}

}  // namespace

TEST_CASE("graphs with edge values stay within their bounds on extreme and random inputs") {
  const Tally tally = check_graphs(Scale::edges, 3000, 7);
  CHECK(tally.completed > 20000);
  for (const KeyInfo& info : key_table)
    CHECK_MESSAGE(tally.reached.contains(info.name), std::string(info.name));
}

TEST_CASE("tiny graphs stay within their bounds on every input") {
  CHECK(check_graphs(Scale::tiny, 150, 4).completed > 20000);
}

TEST_CASE("a bound that is too tight is noticed, and the graph shrinks to the node at fault") {
  const Tamper spoil_sigmoids = [](bounds::GraphBounds& certified) {
    for (bounds::NodeBounds& node : certified) {
      if (node.intermediates.find(Key::sig_num) != nullptr) node.outputs[0].result = {-2, -1};
    }
  };
  Tally tally;
  const auto fails = [&](const Recipe& recipe) {
    return !first_escape(recipe, tally, spoil_sigmoids).empty();
  };
  const Recipe recipe = random_recipe(1, Scale::tiny, 8, {"relu", "abs", "sigmoid"});
  REQUIRE(fails(recipe));
  const Recipe least = shrunk(recipe, fails);
  REQUIRE(least.steps.size() == 1);
  CHECK(least.steps[0].operator_code == code_of(Sigmoid{}));
}

TEST_CASE("writing, reading and writing again gives the same bytes, for every operator") {
  std::set<std::size_t> operators;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const std::vector<std::uint8_t> bytes = generate_graph(seed, Scale::wild, 5).file.joined();
    const LoadedGraph read = load_graph(Pieces(bytes));
    CHECK_MESSAGE(write_graph(read.graph).equals(bytes), "seed ", seed);
    for (const Node& node : read.graph.nodes) operators.insert(node.op.index());
  }
  CHECK(operators.size() == operator_count);
}

}  // namespace wai::test
