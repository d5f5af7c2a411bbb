#include <fmt/core.h>

#include "certifier/lower/network.hpp"
#include "certifier/lower/range_check.hpp"

namespace wai::certifier {
namespace {

// A concat takes 255 inputs, and one of them is the state.
constexpr std::uint32_t most_actions = 254;

std::uint32_t state_channels(const Set& set, std::uint32_t inputs) {
  const auto refusal = [](std::string reason) {
    return Refusal(Code::model_mismatch, "c", std::move(reason));
  };
  if (!set.state_channels) throw refusal("it is missing; world/1 needs the state's channel count");
  const std::uint32_t state = *set.state_channels;
  if (state < 1 || state >= inputs) {
    throw refusal(
        fmt::format("it is {}; it must be at least 1 and below the {} input channels of T.whm, to "
                    "leave an action",
                    state, inputs));
  }
  if (inputs - state > most_actions) {
    throw refusal(fmt::format("it is {}, which leaves {} actions; the most allowed is {}", state,
                              inputs - state, most_actions));
  }
  return state;
}

whg1::Pieces transition_graph(const Network& network, std::uint32_t state) {
  whg1::GraphBuilder graph;
  std::vector<TensorId> parts{graph.input(state, all_64_bits)};
  for (std::uint32_t action = state; action < network.input_channels; ++action) {
    parts.push_back(graph.node(whg1::Fill{graph.scalar(all_64_bits)}, {parts.front()}, 1));
  }
  graph.node(whg1::Concat{}, parts, network.input_channels);
  add_layers(network, graph);
  const std::int64_t one = std::int64_t{1} << network.fraction_bits;
  graph.then(whg1::Clamp{{-one, one}});
  return std::move(graph).finish();
}

}  // namespace

std::vector<Role> lower_world(const Set& set) {
  const Member& transition_file = member_named(set, "T.whm");
  const Member& synthesis_file = member_named(set, "g_s.whm");
  const Network transition = read_network(transition_file, NetworkFormat::whm1);
  const Network synthesis = read_network(synthesis_file, NetworkFormat::whm1);
  if (synthesis.fraction_bits != transition.fraction_bits) {
    throw Refusal(Code::model_mismatch, "header, byte 4",
                  fmt::format("afrac is {}, but T.whm has {}", synthesis.fraction_bits,
                              transition.fraction_bits))
        .in_file(synthesis_file.file);
  }
  const std::uint32_t state = state_channels(set, transition.input_channels);
  return {role_from("T", transition_file, transition_graph(transition, state)),
          role_from("g_s", synthesis_file, net_to_rgb8(synthesis))};
}

}  // namespace wai::certifier
