// The four lowerings whose sets are made of WHM1 or WAM1 networks.
#include <fmt/format.h>

#include "certifier/lower/network.hpp"
#include "whg1/builder.hpp"
#include "whg1/cursor.hpp"

namespace wai::certifier {
namespace {

using whg1::Width;

// Adds a half_up rescale by multiplier / 2^afrac.
void add_output_scale(const Network& network, std::int64_t multiplier, whg1::GraphBuilder& graph) {
  graph.then(whg1::Rescale{{.rounding = whg1::Rounding::half_up,
                            .multiplier_spread = whg1::Spread::shared,
                            .multipliers = graph.single(multiplier, Width::i32),
                            .shifts = graph.single(network.fraction_bits, Width::i8)}});
}

// Adds the layers after the newest tensor, which becomes the network's input with its check range.
void add_layers(const Network& network, whg1::GraphBuilder& graph) {
  graph.set_policy(graph.last(), whg1::Policy::check, any_int64);
  for (const Layer& layer : network.layers) {
    if (layer.safe_input) graph.set_policy(graph.last(), whg1::Policy::check, *layer.safe_input);
    graph.then(layer.op, layer.out_channels.value_or(graph.channels()));
  }
}

// The specification's net(file).
whg1::GraphBuilder net(const Network& network) {
  whg1::GraphBuilder graph;
  graph.input(network.input_channels, any_int64);
  add_layers(network, graph);
  return graph;
}

// net(file) + rgb8.
whg1::Pieces net_to_rgb8(const Network& network) {
  whg1::GraphBuilder graph = net(network);
  graph.then(whg1::Clamp{{0, std::int64_t{1} << network.fraction_bits}});
  add_output_scale(network, 255, graph);
  return std::move(graph).finish();
}

// Gives read(the next section's bytes, where they start), and places a refusal in that section.
template <class Read>
auto read_section(whg1::Cursor& in, std::size_t number, const Read& read) {
  in.enter("section", number);
  const Bytes bytes = in.take("the section", in.read<std::uint32_t>("the section's length"));
  try {
    return read(bytes, in.field_offset());
  } catch (const Refusal& refusal) {
    throw refusal.within(fmt::format("section {}", number));
  }
}

std::vector<Network> read_networks(const File& member) {
  const whg1::Pieces file(member.blob->bytes());
  whg1::Cursor in(file);
  in.magic("WMB1");
  std::vector<Network> networks;
  const auto expect_one_afrac = [&](std::int64_t afrac) {
    if (afrac != networks.front().fraction_bits) {
      throw Refusal(
          fmt::format("afrac is {}, but section 1 has {}", afrac, networks.front().fraction_bits));
    }
  };
  for (std::size_t number = 1; number <= 3; ++number) {
    read_section(in, number, [&](Bytes bytes, std::size_t start) {
      networks.push_back(read_network(bytes, NetworkFormat::whm1, start));
      expect_one_afrac(networks.back().fraction_bits);
    });
  }
  read_section(in, 4, [&](Bytes bytes, std::size_t /*start*/) {
    expect_one_afrac(json::Document(text_of(bytes)).root().at("afrac").integer());
  });
  in.expect_end();
  return networks;
}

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
  std::vector<TensorId> parts{graph.input(state, any_int64)};
  for (std::uint32_t action = state; action < network.input_channels; ++action) {
    parts.push_back(graph.node(whg1::Fill{graph.scalar(any_int64)}, {parts.front()}, 1));
  }
  graph.node(whg1::Concat{}, parts, network.input_channels);
  add_layers(network, graph);
  const std::int64_t one = std::int64_t{1} << network.fraction_bits;
  graph.then(whg1::Clamp{{-one, one}});
  return std::move(graph).finish();
}

}  // namespace

std::vector<Role> lower_whm1(const Set& set) {
  std::vector<Role> roles;
  if (set.capability != splat_capability) {
    const File& hyper = member_named(set, "h_s.whm");
    roles.push_back(
        role_from("h_s", hyper, net(read_network(hyper, NetworkFormat::whm1)).finish()));
  }
  const File& synthesis = member_named(set, "g_s.whm");
  roles.push_back(
      role_from("g_s", synthesis, net_to_rgb8(read_network(synthesis, NetworkFormat::whm1))));
  return roles;
}

std::vector<Role> lower_wam1(const Set& set) {
  constexpr std::int64_t full_scale = 32767;
  const File& member = member_named(set, "model.wam");
  const Network network = read_network(member, NetworkFormat::wam1);
  whg1::GraphBuilder graph = net(network);

  const ScalarId samples = graph.scalar({1, whg1::size_cap});
  const TensorId cropped =
      graph.then(whg1::Crop{.top = 0, .left = 0, .height = 1, .width = samples});
  const std::int64_t half = std::int64_t{1} << (network.fraction_bits - 1);
  graph.set_policy(cropped, whg1::Policy::check,
                   {any_int64.lo / full_scale, (any_int64.hi - half) / full_scale});
  add_output_scale(network, full_scale, graph);
  graph.then(whg1::Clamp{{-32768, 32767}});
  return {role_from("g_s", member, std::move(graph).finish())};
}

std::vector<Role> lower_wmb1(const Set& set) {
  const File& member = member_named(set, "model.wmb");
  const std::vector<Network> networks = read_member(member, read_networks);
  return {role_from("h_s", member, net(networks[0]).finish()),
          role_from("entropy", member, net(networks[1]).finish()),
          role_from("g_s", member, net_to_rgb8(networks[2]))};
}

std::vector<Role> lower_world(const Set& set) {
  const File& transition_file = member_named(set, "T.whm");
  const File& synthesis_file = member_named(set, "g_s.whm");
  const Network transition = read_network(transition_file, NetworkFormat::whm1);
  const Network synthesis = read_network(synthesis_file, NetworkFormat::whm1);
  if (synthesis.fraction_bits != transition.fraction_bits) {
    throw Refusal(Code::model_mismatch, "header, byte 4",
                  fmt::format("afrac is {}, but T.whm has {}", synthesis.fraction_bits,
                              transition.fraction_bits))
        .in_file(synthesis_file.name);
  }
  const std::uint32_t state = state_channels(set, transition.input_channels);
  return {role_from("T", transition_file, transition_graph(transition, state)),
          role_from("g_s", synthesis_file, net_to_rgb8(synthesis))};
}

}  // namespace wai::certifier
