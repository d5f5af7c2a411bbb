#pragma once

#include "whg1/graph.hpp"
#include "whg1/pieces.hpp"

namespace wai::whg1 {

// The smallest of 1, 2, 4 and 8 bytes, and not below `least`, that holds every value.
Width smallest_width(std::span<const std::int64_t> values, Width least);

// Makes a graph with the numbering and the defaults of a lowering (§13.0).
class GraphBuilder {
 public:
  // A data input with the check policy.
  TensorId input(std::uint32_t channels, Range range, Size max_size = {});
  ScalarId scalar(Range range) { return graph_.scalars.add(range); }

  // Adds a node with derived outputs of `channels` channels, and gives the first of them.
  TensorId node(const Operator& op, std::vector<TensorId> inputs, std::uint32_t channels);
  // Adds a node that reads the newest tensor.
  TensorId then(const Operator& op, std::uint32_t channels) { return node(op, {last()}, channels); }
  TensorId then(const Operator& op) { return then(op, channels()); }

  void set_policy(TensorId tensor, Policy policy, Range range);

  // Stores values for an operator to view. Each must fit the width.
  IntArray array(std::span<const std::int64_t> values, Width width);
  IntArray single(std::int64_t value, Width width) { return array({&value, 1}, width); }

  TensorId last() const { return {graph_.tensors.end_id().value - 1}; }
  std::uint32_t channels() const { return graph_.tensors.back().channels; }
  Graph& graph() { return graph_; }

  // The WHG1 file, which takes over the stored arrays. Unless outputs were listed, the one output
  // is the newest tensor.
  Pieces finish() &&;

 private:
  Graph graph_;
  Pieces arrays_;
};

}  // namespace wai::whg1
