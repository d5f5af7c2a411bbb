// whg1/eval/ is the exact evaluator (§4, §5). A Decoder, below, runs a graph on tensors and keeps
// its state between decodes; evaluate_node() runs one node. It shares no arithmetic with bounds/,
// which it is there to test. Start here.
#pragma once

#include "whg1/load.hpp"

namespace wai::whg1 {

struct Tensor {
  std::uint32_t channels = 0;
  Size size{};
  std::vector<std::int64_t> data{};  // [channels][height][width]

  std::size_t plane() const { return std::size_t{size.height} * size.width; }
  bool operator==(const Tensor&) const = default;
};

// What the caller gives to one decode.
struct Request {
  std::vector<Tensor> inputs{};  // the data inputs, in the input table's order
  ScalarValues scalars{};
};

// Sees what a decode really computes. It may throw to end the decode, which then changes no state.
class Observer {
 public:
  virtual ~Observer() = default;

  // Whether the node that has begun must show its intermediates, which only the plain evaluator
  // does.
  virtual bool wants_intermediates() const { return true; }

  // Before a node is computed, with its input tensors after their policies.
  virtual void begin_node(NodeId /*node*/, std::span<const Tensor* const> /*inputs*/) {}
  // One value of a named intermediate, computed for that output channel. A sum gives its least and
  // greatest term, and its least and greatest partial sum over all orders.
  virtual void intermediate(Key /*key*/, std::uint32_t /*channel*/, Int128 /*value*/) {}
  // One of the node's outputs, before its policy.
  virtual void result(TensorId /*tensor*/, const Tensor& /*values*/) {}
  // A graph input or a node's output, after its policy.
  virtual void stored(TensorId /*tensor*/, const Tensor& /*values*/) {}
};

class NoObserver final : public Observer {
 public:
  bool wants_intermediates() const override { return false; }
};

// One node's results of this size, before their policies. The observer sees the node's
// intermediates and nothing else. Throws an Overflow (exact.hpp) if a value leaves the widths of
// acc64.
std::vector<Tensor> evaluate_node(const Graph& graph, const Node& node,
                                  std::span<const Tensor* const> inputs,
                                  const ScalarValues& scalars, Size size, Observer& observer);
// That function, or one with the same results.
using Evaluator = std::function<decltype(evaluate_node)>;

// Throws a Refusal if a check refuses an element.
void apply_policy(const TensorDecl& declared, Tensor& tensor);

// What one decode takes, totalled from its plan before anything is allocated.
struct Cost {
  UInt128 operations = 0;
  UInt128 peak_bytes = 0;
  UInt128 output_elements = 0;
};

// What `run` and `conformance` allow unless a flag raises it. The operations are those of a whole
// list of decodes.
constexpr Cost default_cost_limit{.operations = 100'000'000'000,
                                  .peak_bytes = UInt128{2} << 30U,
                                  .output_elements = UInt128{1} << 25U};

Cost cost_of(const Graph& graph, const Plan& plan);

// Runs decodes in order on one state. The graph must meet acc64 and outlive this object.
class Decoder {
 public:
  // A decode that would pass `limit`, with the operations of those before it, is refused with no
  // code, since the standard allows it.
  Decoder(const Graph& graph, const Cost& limit, Evaluator evaluator = evaluate_node);

  // Of the next decode, if it were this one. Throws a Refusal as that would, before it computes.
  Plan plan_of(const Request& request) const;

  // The outputs, in the output table's order. Throws a Refusal.
  std::vector<Tensor> decode(const Request& request, Observer& observer);
  std::vector<Tensor> decode(const Request& request);

 private:
  const Graph* graph_;
  Cost limit_;
  UInt128 operations_ = 0;  // of all decodes so far
  Evaluator evaluator_;
  std::vector<Tensor> state_;  // for each state input, once a decode has completed
};

}  // namespace wai::whg1
