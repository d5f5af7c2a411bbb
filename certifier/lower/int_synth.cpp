#include <fmt/format.h>

#include "certifier/lower/lowerings.hpp"
#include "certifier/set/ignored.hpp"
#include "whg1/builder.hpp"

namespace wai::certifier {
namespace {

constexpr std::int64_t most_u32 = std::numeric_limits<std::uint32_t>::max();

std::uint32_t count_of(const json::Value& value, std::int64_t least) {
  return static_cast<std::uint32_t>(value.integer({least, most_u32}));
}

whg1::IntArray array_of(const json::Value& value, UInt128 expected, std::string_view formula) {
  const std::span<const std::int32_t> values = value.packed();
  if (values.size() != expected) {
    value.refuse(fmt::format("it has {} values, but {} is {}", values.size(), formula, expected));
  }
  return {{reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()},
          whg1::Width::i32};
}

void add_layer(const json::Value& layer, whg1::GraphBuilder& graph) {
  const std::uint32_t in = count_of(layer.at("in_ch"), 1);
  if (graph.graph().inputs.empty()) graph.input(in, {-128, 127});
  if (in != graph.channels()) {
    layer.at("in_ch").refuse(
        fmt::format("it is {}, but the previous layer's out_ch is {}", in, graph.channels()));
  }
  const std::uint32_t out = count_of(layer.at("out_ch"), 1);
  const auto out_pad = layer.find("out_pad");
  const whg1::Axis axis{.kernel = count_of(layer.at("k"), 1),
                        .stride = count_of(layer.at("stride"), 1),
                        .pad = count_of(layer.at("pad"), 0),
                        .output_pad = out_pad ? count_of(*out_pad, 0) : 0};
  const auto shift = layer.find("shift");
  const whg1::Requant requant{
      .bias_kind = whg1::BiasKind::pre,
      .shifts = graph.single(shift ? shift->integer({0, 127}) : 0, whg1::Width::i8),
      .biases = array_of(layer.at("bias"), out, "out_ch")};
  const whg1::IntArray weights = array_of(
      layer.at("weight"), UInt128{in} * out * axis.kernel * axis.kernel, "in_ch*out_ch*k*k");

  graph.then(whg1::ConvTranspose{out, axis, axis, requant, weights}, out);
  if (const auto relu = layer.find("relu"); relu && relu->boolean()) graph.then(whg1::Relu{});
}

std::vector<std::string> ignored_in(const json::Value& root) {
  static constexpr auto of_file = std::to_array<IgnoredMembers::Known>({{"layers"}});
  static constexpr auto of_layer =
      std::to_array<IgnoredMembers::Known>({{"in_ch"},
                                            {"out_ch"},
                                            {"k"},
                                            {"stride"},
                                            {"pad"},
                                            {"weight"},
                                            {"bias"},
                                            {"out_pad", "with out_pad 0"},
                                            {"shift", "with shift 0"},
                                            {"relu", "without a relu"}});
  IgnoredMembers in_file(of_file);
  IgnoredMembers in_layers(of_layer);
  in_file.look_at(root);
  for (const json::Value layer : root.at("layers").items()) in_layers.look_at(layer);
  std::vector<std::string> notes = in_file.notes();
  append(notes, in_layers.notes());
  return notes;
}

Role synth_role(const File& member) {
  const auto document = read_json(member, int_synth_packed_keys);
  if (kind_of(document->root()) == FileKind::certificate) {
    throw Refusal("it is a certificate, where the model's weights belong; mend the member's path");
  }
  const json::Value layers = document->root().at("layers");
  if (layers.items().empty()) layers.refuse("it is empty; at least one layer is needed");
  check_layer_count(layers.items().count());
  whg1::GraphBuilder graph;
  for (const json::Value layer : layers.items()) add_layer(layer, graph);
  graph.then(whg1::Clamp{{0, 255}});
  whg1::Pieces bytes = std::move(graph).finish();
  bytes.keep_alive(document);
  Role role = role_from("synth", member, std::move(bytes));
  role.notes = ignored_in(document->root());
  return role;
}

}  // namespace

std::vector<Role> lower_int_synth(const Set& set) {
  return {read_member(member_named(set, "int_synth.json"), synth_role)};
}

}  // namespace wai::certifier
