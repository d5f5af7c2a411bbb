// The values that the exact evaluator really computed, each with the decodes that show it.
#pragma once

#include <map>

#include "bounds/search/measure.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::bounds {

// Decodes, to be run in order on a fresh state.
using Trial = std::shared_ptr<const std::vector<whg1::Request>>;

struct Observation {
  Int128 value = 0;
  Trial trial{};
  std::size_t decode = 0;  // the one that shows the value
};

struct Extremes {
  Observation least;
  Observation greatest;

  Interval interval() const { return {least.value, greatest.value}; }
  const Observation& toward(Direction direction) const {
    return direction == Direction::up ? greatest : least;
  }
  // A tie keeps what was there.
  void widen(const Extremes& other);
};

class Evidence {
 public:
  // Channels from here on share one record, which only overall() reports.
  static constexpr std::uint32_t most_channels = 1U << 16U;

  void add(const Measure& measure, std::uint32_t channel, const Extremes& seen);
  void add_wanted(const Measure& measure, std::uint32_t channel, const Observation& seen);
  void merge(const Evidence& other);

  std::optional<Extremes> of(const Measure& measure, std::uint32_t channel) const;
  // Over all channels, and over all rows from the measure's own.
  std::optional<Extremes> overall(const Measure& measure) const;
  // The wanted values that were seen.
  std::span<const Observation> wanted_seen(const Measure& measure, std::uint32_t channel) const;

 private:
  std::map<Measure, std::vector<std::optional<Extremes>>> extremes_;
  std::map<std::pair<Measure, std::uint32_t>, std::vector<Observation>> wanted_seen_;
};

}  // namespace wai::bounds
