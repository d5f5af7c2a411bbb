// A WHG1 graph in memory. Its arrays are views, so the bytes that it was read from must outlive it.
#pragma once

#include <string>

#include "whg1/keys.hpp"
#include "whg1/operators.hpp"
#include "whg1/origin.hpp"

namespace wai::whg1 {

// CAP, the most that a side or a tensor's element count may be.
constexpr std::uint32_t size_cap = 1U << 26U;
constexpr std::int8_t no_exponent = -128;

enum class Policy : std::uint8_t { derived, saturate, check };
enum class InputKind : std::uint8_t { data, state };

std::string_view name_of(Policy policy);
std::string_view name_of(InputKind kind);

struct TensorDecl {
  std::uint32_t channels = 1;
  std::int8_t exponent = no_exponent;
  Policy policy = Policy::derived;
  Range range{};

  bool operator==(const TensorDecl&) const = default;
};

struct Input {
  TensorId tensor{};
  Size max_size{};  // zero in an unsized graph
  InputKind kind = InputKind::data;
  std::uint32_t source = 0;  // the position in the output table that feeds a state input
  std::int64_t initial = 0;
  bool is_from_cut = false;  // it stands for whatever an operator that was not imported gives
};

struct Node {
  Operator op;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::size_t offset = 0;  // of its record in the file
  SharedOrigin origin{};   // in an imported graph
};

struct Graph {
  std::uint32_t max_elements = size_cap;
  Table<ScalarId, Range> scalars;
  std::vector<Input> inputs;
  std::vector<TensorId> outputs;
  Table<TensorId, TensorDecl> tensors;
  Table<NodeId, Node> nodes;

  bool sized() const { return inputs.front().max_size.height != 0; }
  // Such a graph is run only at its maximum size, which is the model's.
  bool is_imported() const { return !nodes.empty() && nodes.front().origin; }
  // The channel count of one of a node's inputs: the specification's C, or C₂ for position 1.
  std::uint32_t channels_in(const Node& node, std::size_t position = 0) const {
    return tensors[node.inputs.at(position)].channels;
  }
  std::uint32_t channels_out(const Node& node) const {
    return tensors[node.outputs.front()].channels;
  }
  // The values that an operand can take.
  Range range_of(const Operand& operand) const;
};

// "node 3 (conv), byte 1208", for a refusal.
std::string place_of(NodeId id, const Node& node);

// For each tensor, the node after which nothing needs it. An output is needed to the end, which is
// the position after the last node.
Table<TensorId, NodeId> last_uses(const Graph& graph);

// What the model's own inputs decide: the graph up to its first node that depends on a cut. Nodes
// and tensors keep their numbers.
Graph before_cuts(Graph graph);

// The term and accumulator keys of conv, conv_transpose, gram and apply.
std::optional<SumKeys> sum_keys_of(const Operator& op);

}  // namespace wai::whg1
