#pragma once

#include "bounds/node_pass.hpp"

namespace wai::bounds {

struct Intermediate {
  Key key{};
  Interval interval;
};

// The hull of what is recorded for each key, in key order.
class Intermediates final : public Recorder {
 public:
  void record(Key key, ChannelRun channels, const Interval& interval) override;

  // Null if the key was never recorded.
  const Interval* find(Key key) const;
  // Throws a Bug if the key was never recorded.
  const Interval& at(Key key) const;
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Intermediate> entries_;
};

struct OutputBounds {
  TensorId tensor;
  whg1::Policy policy = whg1::Policy::derived;
  Interval result;    // before the policy
  Interval interval;  // after it
};

// A parameter condition of acc32 (§7.2) that a node breaks, with a value that breaks it.
struct BrokenParameter {
  std::string_view key;
  std::int64_t value = 0;
  Range allowed{};
};

// All that a certificate says of one node follows from this and the operator's name.
struct NodeBounds {
  Intermediates intermediates;
  std::vector<OutputBounds> outputs;
  bool saturated = false;
  std::vector<BrokenParameter> broken_parameters;  // in key order
  std::vector<Bits> input_bits;
  std::optional<Bits> weight_bits;  // of conv and conv_transpose
};

// §8.4. Gives nothing when a check's range and the result have no value in common.
std::optional<Interval> after_policy(const Interval& result, const whg1::TensorDecl& tensor);

}  // namespace wai::bounds
