#include "bounds/tight/channel_intervals.hpp"

#include "whg1/refusal.hpp"

namespace wai::bounds {

Interval common_part(const Interval& one, const Interval& other) {
  if (const auto both = intersection(one, other)) return *both;
  throw Bug("two proofs give the disjoint intervals " + to_text(one) + " and " + to_text(other));
}

void ChannelIntervals::append(std::uint32_t count, const Interval& interval) {
  if (!runs_.empty() && runs_.back().interval == interval) {
    runs_.back().channels.count += count;
  } else {
    runs_.push_back({{channels(), count}, interval});
  }
}

std::span<const ChannelIntervals::Run> ChannelIntervals::runs(ChannelRun channels) const {
  if (channels.count == 0 || channels.end() > this->channels()) throw Bug("no such channel");
  const auto first = std::partition_point(runs_.begin(), runs_.end(), [&](const Run& run) {
    return run.channels.end() <= channels.first;
  });
  const auto last = std::partition_point(
      first, runs_.end(), [&](const Run& run) { return run.channels.first < channels.end(); });
  return {first, last};
}

Interval ChannelIntervals::hull(ChannelRun channels) const {
  Hull all;
  for (const Run& run : runs(channels)) all.add(run.interval);
  return all.interval();
}

std::vector<Interval> ChannelIntervals::each() const {
  std::vector<Interval> intervals;
  intervals.reserve(channels());
  for (const Run& run : runs_) intervals.insert(intervals.end(), run.channels.count, run.interval);
  return intervals;
}

}  // namespace wai::bounds
