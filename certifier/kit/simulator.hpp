// A board with a fault. The evaluator records the right decode once, and each fault then changes
// that record from its own node on.
#pragma once

#include "certifier/kit/sum_update.hpp"
#include "certifier/run/run.hpp"

namespace wai::kit {

// Decodes that are run in order on a fresh state. A graph with no state has one in each.
using Sequence = std::vector<whg1::Request>;

struct DecodeRecord {
  whg1::ScalarValues scalars;
  whg1::Plan plan;
  Table<TensorId, whg1::Tensor> tensors;
  Table<NodeId, NodeRecord> nodes;
  std::vector<certifier::Array> outputs;
};

using Recording = std::vector<DecodeRecord>;

struct FaultyDecode {
  std::map<TensorId, whg1::Tensor> changed;  // the tensors that differ from the record
  std::vector<certifier::Array> outputs;
};

struct Effect {
  std::vector<FaultyDecode> decodes{};  // none if a value leaves the evaluator's widths
  bool is_exposed = false;
  // How far the fault gets: 0 if it does nothing, 1 if a policy hides it at once, and then more
  // with each node.
  std::size_t depth = 0;
  double work = 0;  // in about nanoseconds
};

class Simulator {
 public:
  // The role must outlive it. Throws a Refusal if it may not be run.
  explicit Simulator(const certifier::Role& role);

  const certifier::Role& role() const { return role_; }
  const certifier::Runner& runner() const { return runner_; }
  const whg1::Graph& graph() const { return runner_.graph(); }
  bool has_state() const;

  // Without what the nodes' sums were, a recording is quick, but serves no effect_of().
  enum class Sums : std::uint8_t { recorded, left_out };
  // Throws a Refusal if the model refuses a decode.
  Recording record(const Sequence& sequence, Sums sums = Sums::recorded) const;
  Effect effect_of(const Fault& fault, const Recording& right) const;

 private:
  void run_node(NodeId id, const Fault& fault, const DecodeRecord& right, FaultyDecode& faulty,
                Effect& effect) const;

  const certifier::Role& role_;
  certifier::Runner runner_;
  whg1::Evaluator evaluator_;
  Table<NodeId, SumUpdate> updates_;
};

}  // namespace wai::kit
