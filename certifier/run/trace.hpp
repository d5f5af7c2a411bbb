// The interval that each intermediate and each result really took in one decode.
#pragma once

#include "report/json_writer.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::certifier {

class Trace final : public whg1::Observer {
 public:
  explicit Trace(const whg1::Graph& graph) : graph_(graph) {}

  void begin_node(NodeId node, std::span<const whg1::Tensor* const> inputs) override;
  void intermediate(whg1::Key key, std::uint32_t channel, Int128 value) override;
  void result(TensorId tensor, const whg1::Tensor& values) override;
  void stored(TensorId tensor, const whg1::Tensor& values) override;

  // The list of the nodes that were computed, each in the shape of a certificate's node.
  void write(report::JsonWriter& json) const;

 private:
  struct Reach {
    whg1::Key key{};
    Int128 lo = 0;
    Int128 hi = 0;
  };
  struct Output {
    TensorId tensor;
    Range result;
    std::optional<Range> stored{};  // absent if a check refused it
  };
  struct NodeTrace {
    std::vector<Reach> intermediates;  // in key order
    std::vector<Output> outputs;
  };

  const whg1::Graph& graph_;
  Table<NodeId, NodeTrace> nodes_;
};

}  // namespace wai::certifier
