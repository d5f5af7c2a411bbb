#pragma once

#include "whg1/types.hpp"

namespace wai::bounds {

// SplitMix64. The standard's distributions differ between libraries, and a seed must give one
// report.
class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  std::size_t below(std::size_t count) { return next() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  std::int64_t either_end(Range range) { return one_in(2) ? range.lo : range.hi; }
  std::int64_t within(Range range) {
    return static_cast<std::int64_t>(range.lo + next() % (Int128{range.hi} - range.lo + 1));
  }
  // Small steps are as likely as large ones.
  std::int64_t near(std::int64_t value, Range range) {
    const Int128 step = 1 + (within({0, half_width(range)}) >> below(64 - leading_zeros(range)));
    return static_cast<std::int64_t>(
        std::clamp<Int128>(value + (one_in(2) ? step : -step), range.lo, range.hi));
  }

 private:
  static std::int64_t half_width(Range range) {
    return static_cast<std::int64_t>((Int128{range.hi} - range.lo) / 2);
  }
  static std::size_t leading_zeros(Range range) {
    return static_cast<std::size_t>(
        __builtin_clzll(static_cast<std::uint64_t>(half_width(range)) | 1U));
  }

  std::uint64_t state_;
};

inline std::int64_t nearest(std::int64_t value, Range range) {
  return std::clamp(value, range.lo, range.hi);
}

}  // namespace wai::bounds
