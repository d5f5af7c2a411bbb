// Seeded random graphs of all 30 operators, and inputs for them.
#pragma once

#include <functional>

#include "tests/support/random.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::test {

enum class Scale : std::uint8_t {
  // Small parameters, no state, and at most `most_tiny_requests` inputs. It meets acc64.
  tiny,
  // Values and shifts at the edges of the widths. It meets acc64, so it can be run.
  edges,
  // The same with no limit on widths: it has a certificate, and may saturate.
  wild,
};

constexpr std::size_t most_tiny_requests = 4096;

// What a graph is made from. Each step adds one node, so a recipe shrinks by losing steps.
struct Recipe {
  struct Step {
    std::size_t operator_code = 1;
    std::uint64_t seed = 0;
  };

  Scale scale = Scale::edges;
  std::uint64_t seed = 0;
  std::vector<Step> steps{};
};

struct GeneratedGraph {
  whg1::Pieces file;
  whg1::LoadedGraph loaded;  // views `file`
  // Sizes at which the graph runs, in the input table's order: the maxima, if it has any.
  std::vector<whg1::Size> input_sizes;
};

// `nodes` steps, of any operators or of those named.
Recipe random_recipe(std::uint64_t seed, Scale scale, std::size_t nodes,
                     std::initializer_list<std::string_view> operators = {});
// A step whose node fits in none of many tries is left out.
GeneratedGraph build(const Recipe& recipe);

inline GeneratedGraph generate_graph(std::uint64_t seed, Scale scale, std::size_t nodes,
                                     std::initializer_list<std::string_view> operators = {}) {
  return build(random_recipe(seed, scale, nodes, operators));
}

// Drops steps for as long as `fails` stays true.
Recipe shrunk(Recipe recipe, const std::function<bool(const Recipe&)>& fails);

// Elements at the ends of their ranges, inside them and, under a saturate policy, outside them.
// A check policy further on, or a crop's scalars, may still refuse the decode.
whg1::Request random_request(const GeneratedGraph& generated, Random& random);

// Visits every request with the inputs' maximum sizes and all values in their declared ranges.
void for_each_request(const whg1::Graph& graph,
                      const std::function<void(const whg1::Request&)>& visit);
// How many those are, or `most` + 1 if they are more than `most`.
std::size_t count_requests(const whg1::Graph& graph, std::size_t most);

}  // namespace wai::test
