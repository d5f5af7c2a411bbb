#pragma once

#include <string>

#include "bounds/profile.hpp"

namespace wai::report {

struct Failure {
  std::string graph;
  std::string_view where;  // "input", "scalar" or "node"
  std::uint32_t index = 0;
  std::string_view op;  // of a node
  bounds::Misfit misfit;
};

// "graph synth, node 10 (conv_transpose): convT.acc needs 35 bits; 32 are allowed"
std::string describe(const Failure& failure);

// One interval of one node, worth a person's notice.
struct Notable {
  std::string graph;
  NodeId node;
  std::string_view key;
  Bits bits;
};

// A set's verdict (§8.5), gathered graph by graph: the inputs, the scalars, then the nodes.
class Verdict {
 public:
  void add_input(std::string_view graph, std::uint32_t index, Range range);
  void add_scalar(std::string_view graph, ScalarId id, Range range);
  void add_node(std::string_view graph, NodeId id, const whg1::Operator& op,
                const bounds::NodeBounds& node);
  void count_repeated_nodes(std::size_t count) { nodes_ += count; }

  const std::optional<Failure>& first_failure(bounds::Profile profile) const {
    return failures_.at(static_cast<std::size_t>(profile));
  }
  bool meets(bounds::Profile profile) const { return !first_failure(profile); }
  bool divides() const { return divides_; }
  bool takes_root() const { return takes_root_; }

  // These are for the summary; a certificate does not hold them.
  const std::optional<Notable>& widest_accumulator() const { return widest_accumulator_; }
  // The first tensor that a saturate policy puts past 32 bits, which no profile tests.
  const std::optional<Notable>& saturated_past_32_bits() const { return past_32_bits_; }
  std::size_t nodes() const { return nodes_; }

 private:
  template <class Part>
  void judge(const Part& part, std::string_view graph, std::string_view where, std::uint32_t index,
             std::string_view op = {});

  std::array<std::optional<Failure>, bounds::profiles.size()> failures_;
  bool divides_ = false;
  bool takes_root_ = false;
  std::optional<Notable> widest_accumulator_;
  std::optional<Notable> past_32_bits_;
  std::size_t nodes_ = 0;
};

}  // namespace wai::report
