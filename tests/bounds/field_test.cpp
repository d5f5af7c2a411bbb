// A field shows only what the whole decode of its witness shows.
#include <doctest/doctest.h>

#include "bounds/search/attempt.hpp"
#include "bounds/search/field_decode.hpp"
#include "bounds/search/patterns.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/small_network.hpp"

namespace wai::test {
namespace {

using namespace bounds;

struct Everything final : whg1::Observer {
  void begin_node(NodeId id, std::span<const whg1::Tensor* const> /*inputs*/) override {
    node = id;
  }
  void intermediate(whg1::Key key, std::uint32_t channel, Int128 value) override {
    intermediates.emplace(node, key, channel, value);
  }
  void stored(TensorId tensor, const whg1::Tensor& values) override { tensors[tensor] = values; }

  NodeId node;
  std::set<std::tuple<NodeId, whg1::Key, std::uint32_t, Int128>> intermediates;
  std::map<TensorId, whg1::Tensor> tensors;
};

Span random_span(std::uint32_t side, Random& random) {
  const std::uint32_t first = random.between(0, side - 1);
  return {first, random.one_in(2) ? first : random.between(first, side - 1)};
}

void require_window_of(const whg1::Tensor& all, const Window& window, const whg1::Tensor& part) {
  REQUIRE((part.size == size_of(window)));
  bool is_same = true;
  for (Element at; at.channel < all.channels; ++at.channel) {
    for (at.y = window.rows.first; at.y <= window.rows.last; ++at.y) {
      for (at.x = window.columns.first; at.x <= window.columns.last; ++at.x)
        is_same = is_same &&
                  part.data.at(index_in(window, at)) == all.data.at(index_in(whole(all.size), at));
    }
  }
  REQUIRE(is_same);
}

}  // namespace

TEST_CASE("field: its values, and whether a check refuses, are those of the whole decode") {
  std::set<std::size_t> operators_in_part;
  std::size_t refused = 0;
  for (std::uint64_t seed = 0; seed < cases(3000); ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made =
        seed % 3 == 0 ? small_network(seed, 4) : generate_graph(seed, Scale::edges, 1 + seed % 5);
    const whg1::Graph& graph = made.loaded.graph;
    const Effort effort;
    const Geometries geometries(graph, effort);
    if (geometries.empty() || graph.nodes.empty()) continue;
    Random random(seed);
    const Geometry all = geometries.at_most({random.between(0, 8), random.between(0, 8)}, 3e5);
    if (all.work > 3e6) continue;

    const Proof unused;
    const Makers makers = makers_of(graph);
    const std::vector<TensorId> checked = may_be_refused(graph, bound_graph(made.loaded));
    const TensorId tensor = graph.nodes.back().outputs.back();
    const Window window{random_span(all.plan[tensor].height, random),
                        random_span(all.plan[tensor].width, random)};
    const Geometry part =
        narrowed({graph, unused, makers, checked}, all, tensor, window, 1e9).value();
    RandomSource source(seed);
    const whg1::Request request = request_of(graph, part, Pattern::uniform, source);

    Everything in_part;
    Everything in_all;
    const bool completes =
        outcome_of([&] {
          decode_field(graph, makers, part, request, whg1::evaluate_node, in_part);
        }) == "ok";
    REQUIRE(completes == (outcome_of([&] {
                            whg1::Decoder(graph, whg1::default_cost_limit)
                                .decode(Trial(graph, part, request, 1).request(), in_all);
                          }) == "ok"));
    refused += completes ? 0 : 1;
    if (!completes) continue;
    REQUIRE(in_part.tensors.contains(tensor));
    for (const auto& [id, values] : in_part.tensors)
      require_window_of(in_all.tensors.at(id), part.window_of(id), values);
    REQUIRE(std::ranges::includes(in_all.intermediates, in_part.intermediates));
    if (in_part.tensors.at(tensor).size != all.plan[tensor])
      operators_in_part.insert(graph.nodes.back().op.index());
  }
  CHECK(refused > 0);
  // A gram and an l2norm read all of their input.
  if (cases(3000) >= 3000) CHECK(operators_in_part.size() == whg1::operator_count - 2);
}

}  // namespace wai::test
