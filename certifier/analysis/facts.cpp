#include "certifier/analysis/facts.hpp"

#include "certifier/target/limit.hpp"

namespace wai::audit {

Wiring::Wiring(const whg1::Graph& graph, const report::CertifiedGraph& certified)
    : certified_(graph.tensors.size()), clamps_(graph.tensors.size()) {
  for (const report::CertifiedInput& input : certified.inputs)
    certified_[input.tensor] = Interval::of(input.range);
  std::set<TensorId> read(graph.outputs.begin(), graph.outputs.end());
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    const whg1::Node& node = graph.nodes[id];
    const bool clamps =
        std::holds_alternative<whg1::Relu>(node.op) || std::holds_alternative<whg1::Clamp>(node.op);
    for (const TensorId input : node.inputs)
      clamps_[input] = read.insert(input).second && clamps ? std::optional(id) : std::nullopt;
    for (const bounds::OutputBounds& output : certified.nodes[id].outputs)
      certified_[output.tensor] = output.interval;
  }
}

// Each node is one run of channels.
StatedFacts::StatedFacts(const report::CertifiedGraph& graph) : graph_(graph) {
  std::map<Bits, bounds::Hull> tensors_by_width;
  const auto add_tensor = [&](TensorId tensor, const Interval& interval) {
    if (stated_.tensors.end_id() <= tensor) stated_.tensors.resize(std::size_t{tensor.value} + 1);
    stated_.tensors[tensor] = {1, interval};
    tensors_by_width[interval.bits()].add(interval);
  };
  for (const report::CertifiedInput& input : graph.inputs)
    add_tensor(input.tensor, Interval::of(input.range));

  bool is_proved = true;
  for (const bounds::NodeBounds& node : graph.nodes) {
    // With no wiring, a node may read any earlier tensor of the width that it states, and any
    // earlier saturation may feed it.
    inputs_.emplace_back();
    for (const Bits stated : node.input_bits) {
      const Bits width = std::min(stated, Bits{Limit::most_bits});
      const auto alike = tensors_by_width.find(width);
      inputs_.back().emplace_back(1, alike != tensors_by_width.end() ? alike->second.interval()
                                                                     : Interval::of_width(width));
    }
    is_proved = is_proved && !node.saturated;

    bounds::ChannelProof run{{}, node.intermediates, node.outputs.front().result};
    if (const auto keys = node.sum_keys()) {
      // The accumulator holds every sum without the bias too.
      const Interval& sums = node.intermediates.at(keys->acc);
      run.sum = {node.intermediates.at(keys->term), sums, sums};
    }
    stated_.kept.add(
        std::make_shared<const bounds::NodeProof>(bounds::NodeProof{is_proved, {run}}));
    for (const bounds::OutputBounds& output : node.outputs)
      add_tensor(output.tensor, output.interval);
  }
}

GraphFacts StatedFacts::facts() const {
  const auto input_of = [this](NodeId id, std::size_t position) -> const auto& {
    return inputs_[id].at(position);
  };
  return {graph_, stated_, none_, input_of, nullptr, nullptr, NodeId()};
}

}  // namespace wai::audit
