// What is known of one node, and the judging of one range by it. A proof can only make a condition
// hold, and evidence can only make it fail.
#pragma once

#include "certifier/conditions/judgement.hpp"

namespace wai::audit {

using bounds::Measure;

// A value of one channel that rises, or falls, with something that a decode shows.
struct ChannelValue {
  Interval proved;
  std::optional<Measure> measure{};  // nothing if no decode could show it
  std::uint32_t channel = 0;
  // From the measure's extremes to the value's.
  std::function<Interval(const Interval&)> from_measure = std::identity();
  bool falls = false;
};

// When to leave a node open although more of its channels could be judged.
struct Haste {
  // It judges this many in any case. Each row of a chscale counts again.
  std::size_t channels = 4096;
  bool is_in_time_too = false;  // and not only once the time is up
};

class NodeCase {
  bounds::SharedNodeProof proof_;

 public:
  NodeCase(const GraphFacts& known, const Target& against, NodeId node_id,
           const bounds::Effort& node_effort, Haste node_haste = {});

  const GraphFacts& facts;
  const Target& target;
  const bounds::Effort& effort;
  const Haste haste;
  const NodeId id;
  const bounds::NodeBounds& certified;
  const bounds::NodeProof& proof;
  // Null for a certificate alone. A condition that needs it is then undetermined.
  const whg1::Node* const parameters;
  const whg1::Origin* const origin;  // null unless the node is imported

  bool stops_after(std::size_t channels) const {
    return channels >= haste.channels && (haste.is_in_time_too || effort.expired());
  }

  template <class... Op>
  bool is() const {
    return (std::holds_alternative<Op>(certified.op.blank()) || ...);
  }

  Interval proved(const bounds::ChannelProof& run, Key key) const;
  Interval proved(Key key) const;
  std::optional<Interval> attained(const ChannelValue& value) const;
  const bounds::ChannelIntervals& input(std::size_t position = 0) const {
    return facts.input_of(id, position);
  }
  // Of a tensor that the node reads. A certificate alone has no evidence of any.
  Measure input_measure(std::size_t position = 0) const {
    return Measure::after_policy(parameters != nullptr ? parameters->inputs.at(position)
                                                       : TensorId());
  }

  Judgement within(const Quantity& what, const Limit& limit, const ChannelValue& value) const;
  // For all channels of a measure at once, which share one window.
  Judgement all_within(const Quantity& what, const Limit& limit, const Measure& measure,
                       const bounds::ChannelIntervals& proved) const;

  Judgement intermediate_within(const Quantity& what, Key key, const Limit& limit) const;
  Judgement result_within(const Limit& limit) const;
  // Each tensor that a policy shapes: the node's saturated outputs and, with the first node, the
  // graph's inputs.
  Judgement stored_within(const Limit& limit) const;
  Judgement inputs_within(const Limit& limit) const;
  Judgement no_check_can_refuse() const;

  // To drive both ends of the input's widest channels.
  std::vector<bounds::SearchTask> tasks_for_input_ends(std::size_t position = 0) const;
  // Says which channels a judgement is about, if the facts tell channels apart.
  void locate(Judgement& judgement, bounds::ChannelRun channels) const {
    if (parameters != nullptr) judgement.locate(channels);
  }

 private:
  bounds::ChannelIntervals results() const;
  Judgement tensor_within(const quantity::Stored& what, const Limit& limit) const;
};

Judgement constant_within(const Quantity& what, const Limit& limit, const Number& value);

inline Judgement unstated(TargetMember member) { return Judgement::open(reason::Unstated{member}); }
inline Judgement needs_model(Missing missing) {
  return Judgement::open(reason::NeedsModel{missing});
}
inline Judgement saturated() { return Judgement::open(reason::Saturated()); }

}  // namespace wai::audit
