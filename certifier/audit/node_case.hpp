// What is known of one node, and the judging of one range by it. A proof can only make a condition
// hold, and evidence can only make it fail.
#pragma once

#include "certifier/audit/judgement.hpp"
#include "certifier/audit/target.hpp"

namespace wai::audit {

using bounds::Measure;
using whg1::Key;

struct Knowledge {
  const whg1::LoadedGraph& loaded;
  const bounds::GraphBounds& certified;
  const bounds::Proof& proof;
  const bounds::Evidence& evidence;
  // False if no decode can be made, so that only constants can refute.
  bool runnable = false;
};

// A condition on a range, with the words for its finding.
struct Condition {
  report::Rule rule;
  std::string key;
  std::string name;  // of what must fit: "a partial sum"
  Limit limit;
  std::string remedy{};
};

// A value of one channel that rises, or falls, with something that a decode shows.
struct Quantity {
  Interval proved;
  std::optional<Measure> measure{};  // nothing if no decode could show it
  std::uint32_t channel = 0;
  // From the measure's extremes to the quantity's.
  std::function<Interval(const Interval&)> from_measure = std::identity();
  bool falls = false;
};

class NodeCase {
 public:
  NodeCase(const Knowledge& known, const Target& against, NodeId node_id,
           const bounds::Effort& node_effort);

  const Knowledge& knowledge;
  const Target& target;
  const bounds::Effort& effort;
  const NodeId id;
  const whg1::Graph& graph;
  const whg1::Node& node;
  const bounds::NodeProof& proof;

  Interval proved(const bounds::ChannelProof& run, Key key) const;
  Interval proved(Key key) const;
  std::optional<Interval> attained(const Quantity& quantity) const;

  Judgement within(const Condition& condition, const Quantity& quantity) const;
  // For all channels of a measure at once, which share one window.
  Judgement all_within(const Condition& condition, const Measure& measure,
                       const bounds::ChannelIntervals& proved) const;
  Judgement intermediate_within(Key key, const Limit& limit) const;
  Judgement result_within(const Limit& limit) const;
  // Each tensor that a policy shapes: the node's outputs, and the graph's inputs that it reads
  // first.
  Judgement stored_within(TensorId tensor, const Limit& limit) const;
  Judgement check_cannot_refuse(TensorId output) const;

  // To push both ends of a tensor's most promising channels.
  std::vector<bounds::Quest> quests_for_ends(TensorId tensor) const;

 private:
  bounds::ChannelIntervals results() const;
};

Judgement constant_within(const Condition& condition, const Number& value);
Judgement unstated(std::string_view member);
Judgement saturated();

// "2147483648 (33 bits)"
std::string with_bits(const Number& value);
std::string with_bits(const Interval& range);

}  // namespace wai::audit
