// An imported graph and the standard WHG1 that it is expanded to compute the same values.
#include <doctest/doctest.h>

#include <filesystem>

#include "certifier/model/model.hpp"
#include "tests/support/files.hpp"
#include "tests/support/observed.hpp"
#include "tests/support/random.hpp"
#include "tests/support/small_network.hpp"

namespace wai::test {
namespace {

whg1::Request any_request(const whg1::Graph& graph, Random& random) {
  whg1::Request request;
  for (const whg1::Input& input : graph.inputs) {
    const whg1::TensorDecl& declared = graph.tensors[input.tensor];
    whg1::Tensor& tensor =
        request.inputs.emplace_back(whg1::Tensor{declared.channels, input.max_size});
    tensor.data.resize(tensor.channels * tensor.plane());
    for (std::int64_t& value : tensor.data) value = random.in(declared.range);
  }
  return request;
}

std::optional<std::vector<whg1::Tensor>> outputs_of(const whg1::Graph& graph,
                                                    const whg1::Request& request) try {
  return whg1::Decoder(graph, whg1::default_cost_limit).decode(request);
} catch (const Refusal&) {
  return std::nullopt;
}

TEST_CASE("import: a network that rounds twice is expanded to one that gives its outputs") {
  std::uint64_t compared = 0;
  for (std::uint64_t seed = 0; seed < cases(500); ++seed) {
    CAPTURE(seed);
    const GeneratedGraph made = small_network_rounding_twice(seed, 1 + seed % 4, {2, 2});
    const whg1::LoadedGraph standard = whg1::load_graph(made.file);
    for_each_input(made.loaded.graph, {2, 2}, 32, [&](const whg1::Request& request) {
      const auto outputs = outputs_of(made.loaded.graph, request);
      REQUIRE((outputs == outputs_of(standard.graph, request)));
      compared += outputs && standard.graph.nodes.size() > made.loaded.graph.nodes.size() ? 1 : 0;
    });
  }
  CHECK(compared > 10 * cases(500));
}

TEST_CASE("import: so is each .tflite model, whose values stay within the certificate") {
  std::size_t models = 0;
  Random random(1);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(fixture("tflite"))) {
    const std::string name = entry.path().filename().string();
    if (!name.ends_with(".tflite") || name.starts_with("refused-") ||
        name == "example_float.tflite")
      continue;
    CAPTURE(name);
    const certifier::Model model(certifier::set_of_lone_file(
        {name, certifier::Blob::copy_of(bytes_of(read(entry.path())))}));
    const whg1::LoadedGraph own = model.roles.front().load();
    const whg1::Pieces emitted = model.roles.front().bytes;
    const whg1::LoadedGraph standard = whg1::load_graph(emitted);
    const whg1::Request request = any_request(own.graph, random);
    Observed observed(own.graph);
    REQUIRE((whg1::Decoder(own.graph, whg1::default_cost_limit).decode(request, observed) ==
             outputs_of(standard.graph, request)));
    for (const auto& comparison :
         observed.compare(unexpanded(certify(model).roles.front().graph)->nodes))
      REQUIRE_MESSAGE(comparison.sound(), comparison.text());
    ++models;
  }
  CHECK(models > 150);
}

}  // namespace
}  // namespace wai::test
