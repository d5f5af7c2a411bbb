#include "tests/support/observed.hpp"

namespace wai::test {

using bounds::Interval;

void Observed::Reach::add(Int128 value) {
  if (!any || value < lo) lo = value;
  if (!any || value > hi) hi = value;
  any = true;
}

std::optional<Interval> Observed::Reach::interval() const {
  return any ? std::optional(Interval{lo, hi}) : std::nullopt;
}

Observed::Observed(const whg1::Graph& graph)
    : graph_(graph),
      intermediates_(graph.nodes.size()),
      results_(graph.tensors.size()),
      tensors_(graph.tensors.size()) {}

void Observed::begin_node(NodeId node, std::span<const whg1::Tensor* const> /*inputs*/) {
  current_ = intermediates_[node].data();
}

void Observed::intermediate(whg1::Key key, std::uint32_t /*channel*/, Int128 value) {
  current_[static_cast<std::size_t>(key)].add(value);
}

void Observed::result(TensorId tensor, const whg1::Tensor& values) {
  Reach& reach = results_[tensor];
  for (const std::int64_t value : values.data) reach.add(value);
}

void Observed::stored(TensorId tensor, const whg1::Tensor& values) {
  Reach& reach = tensors_[tensor];
  for (const std::int64_t value : values.data) reach.add(value);
}

std::string Observed::Comparison::text() const {
  return place + ", " + std::string(name) + ": certified " +
         (certified ? to_text(*certified) : "nothing") + ", reached " +
         (reached ? to_text(*reached) : "nothing");
}

std::vector<Observed::Comparison> Observed::compare(const bounds::GraphBounds& certified) const {
  std::vector<Comparison> all;
  for (NodeId id; id < graph_.nodes.end_id(); ++id.value) {
    const std::string place =
        "node " + std::to_string(id.value) + " (" + std::string(name_of(graph_.nodes[id].op)) + ")";
    const bounds::NodeBounds& node = certified[id];
    const Reach* reach = intermediates_[id].data();
    for (const whg1::KeyInfo& info : whg1::key_table) {
      if (const Interval* interval = node.intermediates.find(info.key)) {
        all.push_back({place, info.name, *interval, reach->interval()});
      } else if (reach->any) {
        all.push_back({place, info.name, std::nullopt, reach->interval()});
      }
      ++reach;
    }
    for (const bounds::OutputBounds& output : node.outputs) {
      all.push_back({place, "result", output.result, results_[output.tensor].interval()});
    }
  }
  const auto tensors = tensor_intervals(graph_, certified);
  for (TensorId id; id < graph_.tensors.end_id(); ++id.value) {
    all.push_back(
        {"tensor " + std::to_string(id.value), "tensor", tensors[id], tensors_[id].interval()});
  }
  return all;
}

}  // namespace wai::test
