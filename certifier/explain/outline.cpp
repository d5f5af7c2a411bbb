#include <fmt/format.h>

#include "certifier/explain/explain.hpp"
#include "report/printable.hpp"

namespace wai::explain {
namespace {

using report::Column;

// The file's own count, where its node may have further weights of zero.
std::size_t weights_of(const whg1::Graph& graph, const whg1::Node& node) {
  if (node.origin)
    return node.origin->sum ? static_cast<std::size_t>(node.origin->shape.value().terms) *
                                  graph.channels_out(node)
                            : 0;
  return std::visit(
      [](const auto& op) -> std::size_t {
        if constexpr (requires { op.weights; }) return op.weights.size();
        if constexpr (requires { op.gamma; }) return op.gamma.size();
        return 0;
      },
      node.op);
}

std::string shape_of(const whg1::LoadedGraph& loaded, TensorId tensor) {
  const std::uint32_t channels = loaded.graph.tensors[tensor].channels;
  const whg1::Size size = loaded.plan[tensor];
  return loaded.graph.sized() ? fmt::format("{}×{}×{}", channels, size.height, size.width)
                              : fmt::format("{}×any×any", channels);
}

report::Section inputs_of(const certifier::Role& role, const whg1::LoadedGraph& loaded) {
  report::Section table{
      .title = "Inputs of " + report::graph_words(role.name),
      .columns = {{"input", Column::Kind::number}, {"kind"}, {"shape"}, {"range"}}};
  const auto add = [&](std::size_t number, std::string_view kind, std::string shape, Range range) {
    table.rows.push_back({std::to_string(number), std::string(kind), std::move(shape),
                          to_text(bounds::Interval::of(range))});
  };
  if (role.imported) {
    for (const certifier::ForeignInput& input : role.imported->inputs)
      add(table.rows.size(), "data", whg1::shape_text(input.shape), input.range);
    return table;
  }
  const whg1::Graph& graph = loaded.graph;
  table.lines = {fmt::format("A shape is channels×height×width{}.",
                             graph.sized() ? ", at the largest size" : "")};
  std::map<whg1::InputKind, std::size_t> counts;
  for (const whg1::Input& input : graph.inputs)
    add(counts[input.kind]++, name_of(input.kind), shape_of(loaded, input.tensor),
        graph.tensors[input.tensor].range);
  for (ScalarId id; id < graph.scalars.end_id(); ++id.value)
    add(id.value, "scalar", "-", graph.scalars[id]);
  return table;
}

}  // namespace

std::vector<report::Section> outline_of(const certifier::Role& role,
                                        const whg1::LoadedGraph& loaded,
                                        const bounds::GraphBounds& certified,
                                        const std::set<NodeId>& nodes) {
  report::Section table{.columns = {{"node", Column::Kind::number},
                                    {"operator"},
                                    {role.imported ? "channels×rows×columns" : "shape"},
                                    {"range"},
                                    {"weights", Column::Kind::number}}};
  std::vector<whg1::SharedOrigin> origins;
  std::size_t all = 0;
  for (const NodeId id : nodes) {
    const whg1::Node& node = loaded.graph.nodes[id];
    bounds::Hull range;
    for (const bounds::OutputBounds& output : certified[id].outputs) range.add(output.interval);
    const std::size_t weights = weights_of(loaded.graph, node);
    all += weights;
    origins.push_back(node.origin);
    table.rows.push_back(
        {std::to_string(id.value), std::string(name_of(node.op)),
         (node.outputs.size() > 1 ? fmt::format("{} of ", node.outputs.size()) : "") +
             shape_of(loaded, node.outputs.front()),
         to_text(range.interval()), weights == 0 ? "-" : std::to_string(weights)});
  }
  table.title = fmt::format("Outputs of {} in {}, with {}", report::counted(nodes.size(), "node"),
                            report::graph_words(role.name), report::counted(all, "weight"));
  if (role.imported)
    table.lines = {"A node's range is that of the stored integers less their zero point."};
  add_origins(table, origins);
  return {inputs_of(role, loaded), table};
}

}  // namespace wai::explain
