// The values that the exact evaluator really computed, each with the decodes that show it.
#pragma once

#include <map>

#include "bounds/search/measure.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::bounds {

// Decodes, to be run in order on a fresh state.
using Trial = std::shared_ptr<const std::vector<whg1::Request>>;

struct Sighting {
  Int128 value = 0;
  Trial trial{};
  std::size_t decode = 0;  // the one that shows the value
};

struct Extremes {
  Sighting least;
  Sighting greatest;

  Interval interval() const { return {least.value, greatest.value}; }
  const Sighting& toward(Direction direction) const {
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
  void add_marked(const Measure& measure, std::uint32_t channel, const Sighting& seen);
  void merge(const Evidence& other);

  std::optional<Extremes> of(const Measure& measure, std::uint32_t channel) const;
  // Over all channels, and over all rows from the measure's own.
  std::optional<Extremes> overall(const Measure& measure) const;
  // Values that some Mark wanted.
  std::span<const Sighting> marked(const Measure& measure, std::uint32_t channel) const;

 private:
  std::map<Measure, std::vector<std::optional<Extremes>>> extremes_;
  std::map<std::pair<Measure, std::uint32_t>, std::vector<Sighting>> marked_;
};

}  // namespace wai::bounds
