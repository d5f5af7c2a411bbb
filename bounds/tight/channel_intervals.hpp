#pragma once

#include "bounds/node_pass.hpp"

namespace wai::bounds {

// Of two intervals that both hold every value of something. Throws a Bug if they are disjoint.
Interval common_part(const Interval& one, const Interval& other);

// One interval for each channel of a tensor. Equal neighbours are stored once.
class ChannelIntervals {
 public:
  struct Run {
    ChannelRun channels;
    Interval interval;
    bool operator==(const Run&) const = default;
  };

  ChannelIntervals() = default;
  ChannelIntervals(std::uint32_t channels, const Interval& all) { append(channels, all); }

  void append(std::uint32_t count, const Interval& interval);

  std::uint32_t channels() const { return runs_.empty() ? 0 : runs_.back().channels.end(); }
  const std::vector<Run>& runs() const { return runs_; }
  // The runs that hold any of these channels.
  std::span<const Run> runs(ChannelRun channels) const;
  const Interval& at(std::uint32_t channel) const { return runs({channel, 1}).front().interval; }
  Interval hull(ChannelRun channels) const;
  Interval hull() const { return hull({0, channels()}); }
  // One element for each channel. Only for a count that a stored array backs.
  std::vector<Interval> each() const;
  bool operator==(const ChannelIntervals&) const = default;

 private:
  std::vector<Run> runs_;
};

}  // namespace wai::bounds
