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

  void reserve(std::size_t keys) { entries_.reserve(keys); }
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
  std::string key;
  std::optional<std::int64_t> value{};  // a certificate states only the key
  Range allowed{};
};

// All that a certificate says of one node follows from this.
struct NodeBounds {
  whg1::OpCode op;
  bool saturated = false;
  Intermediates intermediates;
  std::vector<OutputBounds> outputs;

  std::vector<BrokenParameter> broken_parameters;  // in key order
  std::vector<Bits> input_bits;                    // of the operators that sum products
  std::optional<Bits> weight_bits;                 // of conv and conv_transpose

  const whg1::OperatorInfo& info() const { return info_of(op.blank()); }
  std::optional<whg1::SumKeys> sum_keys() const { return sum_keys_of(op.blank()); }
};

// §8.4. Gives nothing when a check's range and the result have no value in common.
std::optional<Interval> after_policy(const Interval& result, const whg1::TensorDecl& tensor);

}  // namespace wai::bounds
