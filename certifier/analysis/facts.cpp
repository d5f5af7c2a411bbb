#include "certifier/analysis/facts.hpp"

#include "certifier/target/limit.hpp"

namespace wai::audit {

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
    const Bits width =
        std::min(node.input_bits.empty() ? Bits{Limit::most_bits} : node.input_bits.front(),
                 Bits{Limit::most_bits});
    const auto alike = tensors_by_width.find(width);
    inputs_.add({1, alike != tensors_by_width.end() ? alike->second.interval()
                                                    : Interval::of_width(width)});
    is_proved = is_proved && !node.saturated;

    bounds::ChannelProof run{{}, node.intermediates, node.outputs.front().result};
    if (const auto keys = node.sum_keys()) {
      // The accumulator holds every sum without the bias too.
      const Interval& sums = node.intermediates.at(keys->acc);
      run.sum = {node.intermediates.at(keys->term), sums, sums};
    }
    stated_.nodes.add({is_proved, {run}});
    for (const bounds::OutputBounds& output : node.outputs)
      add_tensor(output.tensor, output.interval);
  }
}

GraphFacts StatedFacts::facts() const {
  return {graph_,  stated_, none_, [this](NodeId id) -> const auto& { return inputs_[id]; },
          nullptr, false};
}

}  // namespace wai::audit
