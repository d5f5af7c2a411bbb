#include "bounds/search/evidence.hpp"

namespace wai::bounds {
namespace {

void widen(std::optional<Extremes>& known, const Extremes& seen) {
  if (known) {
    known->widen(seen);
  } else {
    known = seen;
  }
}

}  // namespace

void Extremes::widen(const Extremes& other) {
  if (other.least.value < least.value) least = other.least;
  if (other.greatest.value > greatest.value) greatest = other.greatest;
}

void Evidence::add(const Measure& measure, std::uint32_t channel, const Extremes& seen) {
  auto& [channels, others] = extremes_[measure];
  if (channel >= most_channels) return widen(others, seen);
  if (channels.empty()) with_channels_.push_back(measure);
  if (channels.size() <= channel) channels.resize(channel + 1);
  widen(channels[channel], seen);
}

void Evidence::add_wanted(const Measure& measure, std::uint32_t channel, const Observation& seen) {
  auto& known = wanted_seen_[{measure, channel}];
  const auto is_same = [&](const Observation& old) {
    return old.value == seen.value && (!seen.site || (old.site->rest == seen.site->rest &&
                                                      old.site->clipping >= seen.site->clipping));
  };
  if (std::ranges::none_of(known, is_same)) known.push_back(seen);
}

void Evidence::merge(const Evidence& other) {
  for (const auto& [measure, record] : other.extremes_) {
    if (record.others) add(measure, most_channels, *record.others);
    if (record.channels.empty()) continue;
    auto& own = extremes_[measure].channels;
    if (own.empty()) with_channels_.push_back(measure);
    own.resize(std::max(own.size(), record.channels.size()));
    for (std::size_t channel = 0; channel < record.channels.size(); ++channel) {
      if (const std::optional<Extremes>& seen = record.channels[channel])
        widen(own[channel], *seen);
    }
  }
  for (const auto& [place, observations] : other.wanted_seen_) {
    for (const Observation& seen : observations) add_wanted(place.first, place.second, seen);
  }
}

void Evidence::forget_channels() {
  for (const Measure& measure : std::exchange(with_channels_, {})) {
    Record& record = extremes_.at(measure);
    for (const std::optional<Extremes>& seen : std::exchange(record.channels, {})) {
      if (seen) widen(record.others, *seen);
    }
  }
  wanted_seen_.clear();
}

std::optional<Extremes> Evidence::of(const Measure& measure, std::uint32_t channel) const {
  const auto found = extremes_.find(measure);
  if (found == extremes_.end() || channel >= found->second.channels.size()) return std::nullopt;
  return found->second.channels[channel];
}

std::optional<Extremes> Evidence::overall(const Measure& measure) const {
  std::optional<Extremes> all;
  for (auto entry = extremes_.lower_bound(measure); entry != extremes_.end(); ++entry) {
    Measure in_any_row = entry->first;
    in_any_row.row = measure.row;
    if (in_any_row != measure) break;
    for (const std::optional<Extremes>& seen : entry->second.channels) {
      if (seen) widen(all, *seen);
    }
    if (const std::optional<Extremes>& others = entry->second.others) widen(all, *others);
  }
  return all;
}

std::span<const Observation> Evidence::wanted_seen(const Measure& measure,
                                                   std::uint32_t channel) const {
  const auto found = wanted_seen_.find({measure, channel});
  return found == wanted_seen_.end() ? std::span<const Observation>() : found->second;
}

std::vector<Observation> Evidence::all_seen(const Measure& measure, std::uint32_t channel) const {
  std::vector<Observation> all;
  if (const std::optional<Extremes> ends = of(measure, channel))
    all = {ends->greatest, ends->least};
  std::ranges::copy(wanted_seen(measure, channel), std::back_inserter(all));
  std::ranges::stable_sort(all, std::greater<>(), &Observation::value);
  return all;
}

}  // namespace wai::bounds
