// The values that the exact evaluator really computed, each with the decodes that show it.
#pragma once

#include <map>

#include "bounds/search/measure.hpp"
#include "bounds/search/trial.hpp"

namespace wai::bounds {

// Where a sum of terms was formed. No trace shows one, so a finding has to say.
struct SumSite {
  struct Term {
    std::int64_t weight = 0;
    Int128 activation = 0;         // with the offset
    std::optional<Element> input;  // nothing for the padding
    Int128 product = 0;
  };
  static constexpr std::size_t most_listed = 9;

  Element output;
  std::size_t count = 0;                 // of the terms in the sum, leaving out those that are 0
  std::vector<Term> listed{};            // the greatest of them in magnitude
  Int128 rest = 0;                       // the sum of the element's other terms
  WrongIn clipping = WrongIn::no_order;  // if a goal asked
};

struct Observation {
  Int128 value = 0;
  std::shared_ptr<const Trial> trial{};
  std::size_t decode = 0;                 // the one that shows the value
  std::shared_ptr<const SumSite> site{};  // for a measure of terms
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
  // Keeps only what overall() reports, which takes far less memory.
  void forget_channels();

  std::optional<Extremes> of(const Measure& measure, std::uint32_t channel) const;
  // Over all channels, and over all rows from the measure's own.
  std::optional<Extremes> overall(const Measure& measure) const;
  // The wanted values that were seen.
  std::span<const Observation> wanted_seen(const Measure& measure, std::uint32_t channel) const;
  // Those and the two extremes, the greatest first.
  std::vector<Observation> all_seen(const Measure& measure, std::uint32_t channel) const;

 private:
  struct Record {
    std::vector<std::optional<Extremes>> channels;
    std::optional<Extremes> others;  // of channels that are not told apart
  };

  std::map<Measure, Record> extremes_;
  std::vector<Measure> with_channels_;
  std::map<std::pair<Measure, std::uint32_t>, std::vector<Observation>> wanted_seen_;
};

}  // namespace wai::bounds
