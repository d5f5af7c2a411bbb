// What a rule can see and do.
#pragma once

#include <ranges>

#include "bounds/interval.hpp"
#include "whg1/load.hpp"

namespace wai::bounds {

using whg1::Key;

// Neighbouring channels that nothing tells apart, so that four billion of them cost one.
struct ChannelRun {
  std::uint32_t first = 0;
  std::uint32_t count = 1;

  std::uint32_t end() const { return first + count; }
  auto each() const { return std::views::iota(first, end()); }
  bool operator==(const ChannelRun&) const = default;
};

class Recorder {
 public:
  virtual ~Recorder() = default;
  // A key may be recorded several times for one channel.
  virtual void record(Key key, ChannelRun channels, const Interval& interval) = 0;
};

// Saturating arithmetic, and the means to record for one run of output channels.
class ChannelPass : public IntervalArithmetic {
 public:
  ChannelPass(bool& saturated, Recorder& recorder, ChannelRun channels)
      : IntervalArithmetic(saturated), recorder_(&recorder), channels_(channels) {}

  Interval record(Key key, Interval interval) const {
    recorder_->record(key, channels_, interval);
    return interval;
  }

 private:
  Recorder* recorder_;
  ChannelRun channels_;
};

// One node, one interval for each of its inputs, and the output channels to bound. A certificate
// asks for all channels at once; a tighter analysis asks for each run with its own inputs.
class NodePass {
 public:
  NodePass(const whg1::LoadedGraph& loaded, const whg1::Node& node,
           std::span<const Interval> inputs, ChannelRun scope, Recorder& recorder)
      : loaded_(loaded), node_(node), inputs_(inputs), scope_(scope), recorder_(recorder) {}

  const whg1::Graph& graph() const { return loaded_.graph; }
  std::span<const Interval> inputs() const { return inputs_; }
  const Interval& x() const { return inputs_[0]; }
  const Interval& y() const { return inputs_[1]; }
  std::uint32_t input_channels() const { return loaded_.graph.channels_in(node_); }
  whg1::Size input_size() const { return loaded_.plan[node_.inputs.front()]; }

  ChannelRun scope() const { return scope_; }
  ChannelPass whole_scope() { return {saturated_, recorder_, scope_}; }
  ChannelPass channel(std::uint32_t index) { return {saturated_, recorder_, {index, 1}}; }

  // A rule that reads weights or gammas notes their range, so that nothing reads them twice.
  void note_weights(Range range) { weights_ = weights_.value_or(range).joined(range); }
  const std::optional<Range>& weights() const { return weights_; }
  bool saturated() const { return saturated_; }

 private:
  const whg1::LoadedGraph& loaded_;
  const whg1::Node& node_;
  std::span<const Interval> inputs_;
  ChannelRun scope_;
  Recorder& recorder_;
  std::optional<Range> weights_;
  bool saturated_ = false;
};

}  // namespace wai::bounds
