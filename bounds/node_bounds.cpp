#include "bounds/node_bounds.hpp"

#include "whg1/refusal.hpp"

namespace wai::bounds {

void Intermediates::record(Key key, ChannelRun /*channels*/, const Interval& interval) {
  const auto entry = std::ranges::lower_bound(entries_, key, {}, &Intermediate::key);
  if (entry == entries_.end() || entry->key != key) {
    entries_.insert(entry, {key, interval});
  } else if (!entry->interval.holds(interval)) {
    entry->interval = hull(entry->interval, interval);
  }
}

const Interval* Intermediates::find(Key key) const {
  const auto entry = std::ranges::find(entries_, key, &Intermediate::key);
  return entry == entries_.end() ? nullptr : &entry->interval;
}

const Interval& Intermediates::at(Key key) const {
  const Interval* interval = find(key);
  if (interval == nullptr) throw Bug(std::string(name_of(key)) + " was not recorded");
  return *interval;
}

std::optional<Interval> after_policy(const Interval& result, const whg1::TensorDecl& tensor) {
  if (tensor.policy == whg1::Policy::derived) return result;
  if (tensor.policy == whg1::Policy::saturate) return clamped(result, Interval::of(tensor.range));
  return intersection(result, Interval::of(tensor.range));
}

}  // namespace wai::bounds
