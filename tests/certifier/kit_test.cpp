// The simulation of a fault, and the claim that one is harmless, on random graphs.
#include "certifier/kit/kit.hpp"

#include <doctest/doctest.h>

#include <numeric>

#include "tests/support/graphs.hpp"
#include "tests/support/small_network.hpp"
#include "whg1/eval/exact.hpp"

namespace wai::test {
namespace {

certifier::Model model_from(const GeneratedGraph& made) {
  return certifier::Model(
      certifier::set_of_lone_file({"model", certifier::Blob::copy_of(made.file.joined())}));
}

// Nothing if a decode is refused, or leaves the evaluator's widths.
std::optional<std::vector<std::vector<std::int64_t>>> outputs_of(
    const whg1::Graph& graph, const kit::Sequence& sequence) try {
  whg1::Decoder decoder(graph, whg1::default_cost_limit);
  std::vector<std::vector<std::int64_t>> outputs;
  for (const whg1::Request& request : sequence) {
    for (const whg1::Tensor& tensor : decoder.decode(request)) outputs.push_back(tensor.data);
  }
  return outputs;
} catch (const Refusal&) {
  return std::nullopt;
} catch (const whg1::Overflow&) {
  return std::nullopt;
}

TEST_CASE("kit: a simulated rounding gives what the graph with that rounding gives") {
  std::uint64_t exposed = 0;
  std::uint64_t unsimulated = 0;
  const std::uint64_t count = cases(3000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const GeneratedGraph made =
        seed % 3 == 0 ? generate_graph(seed, Scale::edges, 6)
                      : generate_graph(seed, seed % 3 == 1 ? Scale::tiny : Scale::edges, 4,
                                       {"conv", "conv_transpose", "rescale", "add"});
    const kit::Sequence sequence{random_request(made, random), random_request(made, random)};
    const whg1::Rounding rounding =
        random.pick({whg1::Rounding::floor, whg1::Rounding::half_up, whg1::Rounding::half_even});
    kit::Fault fault{kit::fault::Rounding{rounding}};
    if (!random.one_in(3))
      fault.node = {random.between(0, made.loaded.graph.nodes.end_id().value / 2)};
    whg1::Graph other = made.loaded.graph;
    for (NodeId id; id < other.nodes.end_id(); ++id.value) {
      if (fault.node.value_or(id) != id) continue;
      if (whg1::Requant* block = requant_of(other.nodes[id].op)) block->rounding = rounding;
      if (auto* table = std::get_if<whg1::Chscale>(&other.nodes[id].op)) table->rounding = rounding;
    }
    const auto right = outputs_of(made.loaded.graph, sequence);
    const auto wrong = outputs_of(other, sequence);
    if (!right || !wrong) continue;

    const certifier::Model model = model_from(made);
    const kit::Simulator simulator(model.roles.front());
    const kit::Effect effect = simulator.effect_of(fault, simulator.record(sequence));
    // A fault can take a sum past 64 bits, and then nothing is said of it.
    if (effect.decodes.empty()) {
      ++unsimulated;
      continue;
    }
    std::vector<std::vector<std::int64_t>> simulated;
    for (const kit::FaultyDecode& decode : effect.decodes) {
      for (const certifier::Array& output : decode.outputs) simulated.push_back(output.data);
    }
    REQUIRE(simulated == *wrong);
    REQUIRE(effect.is_exposed == (right != wrong));
    exposed += effect.is_exposed ? 1 : 0;
  }
  CHECK(exposed > count / 20);
  CHECK(unsimulated <= count / 200);
}

// Small multipliers make ties common, and every input is tried.
TEST_CASE("kit: a simulated short multiplier gives what the graph with that multiplier gives") {
  const auto rescale = [](const whg1::Requant::Channel& channel) {
    whg1::GraphBuilder builder;
    builder.input(1, {-128, 127});
    builder.then(whg1::Rescale{requant_of(builder, channel)});
    return expanded(std::move(builder));
  };
  whg1::Tensor every{1, {1, 256}, std::vector<std::int64_t>(256)};
  std::iota(every.data.begin(), every.data.end(), -128);
  const kit::Sequence sequence{{{every}}};
  for (std::uint64_t seed = 0; seed < cases(500); ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const std::uint32_t bits = random.between(1, 8);
    const std::uint32_t dropped = random.between(1, 22);
    const std::int64_t kept = random.in({1 << (bits - 1), (1 << bits) - 1}) << dropped;
    whg1::Requant::Channel channel{kept, dropped + random.between(0, 9),
                                   static_cast<whg1::Rounding>(random.between(0, 2))};
    const auto wrong = outputs_of(rescale(channel).loaded.graph, sequence);
    channel.multiplier += random.in({0, (1 << random.between(0, dropped)) - 1});
    const certifier::Model model = model_from(rescale(channel));
    const kit::Simulator simulator(model.roles.front());
    const kit::Fault fault{kit::fault::Multiplier{{bits}, whg1::Rounding::floor, seed % 2 == 0}};
    REQUIRE(
        simulator.effect_of(fault, simulator.record(sequence)).decodes.at(0).outputs.at(0).data ==
        wrong.value().at(0));
  }
}

TEST_CASE(
    "kit: no input exposes a fault that is called harmless, and the kit exposes what it says") {
  using Status = kit::JudgedFault::Status;
  std::map<Status, std::uint64_t> counts;
  std::uint64_t missed = 0;
  for (std::uint64_t seed = 0; seed < cases(150); ++seed) {
    INFO("seed ", seed);
    const certifier::Model model = model_from(seed % 2 == 0 ? generate_graph(seed, Scale::tiny, 3)
                                                            : small_network(seed, 3, {1, 2}));
    const kit::Simulator simulator(model.roles.front());
    kit::Choice choice;
    if (outcome_of([&] {
          choice = choose_vectors(simulator, *certify(model).roles.front().graph,
                                  {.settings = {.share = 1e-3}});
        }) != "ok")
      continue;
    std::vector<kit::Recording> all;
    for_each_request(simulator.graph(), [&](const whg1::Request& request) {
      if (outputs_of(simulator.graph(), {request})) all.push_back(simulator.record({request}));
    });
    for (const kit::JudgedFault& one : choice.faults) {
      INFO(one.fault.words(), " at node ", one.fault.node.value().value);
      const auto exposes = [&](const kit::Recording& right) {
        return simulator.effect_of(one.fault, right).is_exposed;
      };
      const bool by_kit = std::ranges::any_of(choice.sequences, [&](const auto& chosen) {
        return exposes(simulator.record(chosen.decodes));
      });
      REQUIRE(by_kit == (one.status == Status::exposed));
      const bool is_missed = !by_kit && std::ranges::any_of(all, exposes);
      REQUIRE(!(is_missed && one.status == Status::harmless));
      missed += is_missed ? 1 : 0;
      ++counts[one.status];
    }
  }
  CHECK(counts[Status::harmless] > cases(150));
  CHECK(missed < counts[Status::exposed] / 50 + 1);
}

}  // namespace
}  // namespace wai::test
