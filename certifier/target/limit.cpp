#include "certifier/target/limit.hpp"

#include <charconv>

namespace wai::audit {
namespace {

// 2^bits - 1, or the greatest Number where that is less.
Number all_ones(Bits bits) {
  const Interval half = Interval::of_width(bits);
  return Math().subtract(half.hi, half.lo);
}

bool spans_at_most(const Interval& x, const Number& span) {
  const Math math;
  const Number own = math.subtract(x.hi, x.lo);
  return !math.saturated() && own <= span;
}

}  // namespace

std::optional<Limit> Limit::parse(std::string_view text) {
  if (text.size() < 2 || text[1] == '0' ||
      std::string_view("suz").find(text[0]) == std::string_view::npos)
    return std::nullopt;
  Bits bits;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + 1, end, bits.value);
  if (error != std::errc() || stop != end || bits.value > most_bits) return std::nullopt;
  Limit limit(text[0] == 'u' ? Interval{0, all_ones(bits)} : Interval::of_width(bits));
  if (text[0] == 'z') limit.window_ = bits;
  limit.text_ = text;
  return limit;
}

Limit Limit::of_width(Bits bits) { return parse("s" + std::to_string(bits.value)).value(); }

Limit Limit::narrowed(Bits less) const {
  const auto towards_zero = [&](const Number& end) {
    return end < 0 ? -Math::shift_down(-end, less.value) : Math::shift_down(end, less.value);
  };
  const Bits own = window_.value_or(bits_for(range_));
  if (!is_width() || less >= own) return Limit({towards_zero(range_.lo), towards_zero(range_.hi)});
  return parse(text_.front() + std::to_string(own.value - less.value)).value();
}

Bits Limit::bits_for(const Interval& x) const {
  if (!window_ && (range_.lo < 0 || x.lo < 0)) return x.bits();
  const Interval needed = with_zero(x);
  return {std::max(Math().subtract(needed.hi, needed.lo).bits().value, 2U) - 1};
}

bool Limit::admits(const Interval& x) const {
  return range_.holds(x) || (window_ && spans_at_most(with_zero(x), all_ones(*window_)));
}

std::optional<Number> Limit::worst_end_outside(const Interval& x) const {
  const bool is_low = !admits(Interval::point(x.lo));
  if (!admits(Interval::point(x.hi)) && (!is_low || abs(x.hi) >= abs(x.lo))) return x.hi;
  return is_low ? std::optional(x.lo) : std::nullopt;
}

Limit Limit::placed_over(const Interval& x) const {
  if (range_.holds(x) || !admits(x)) return *this;
  const Math math;
  const Interval needed = with_zero(x);
  const Number spare =
      math.subtract(all_ones(window_.value()), math.subtract(needed.hi, needed.lo));
  const Number below = Math::shift_down(spare, 1);
  Limit placed = *this;
  placed.range_ = {math.subtract(needed.lo, below),
                   math.add(needed.hi, math.subtract(spare, below))};
  return placed;
}

std::optional<Number> Limit::offset_for(const Interval& x) const {
  if (admits(x)) return 0;
  const Math math;
  const Interval room = window_ ? Interval{-all_ones(*window_), all_ones(*window_)} : range_;
  const Number offset =
      x.lo < room.lo ? math.subtract(room.lo, x.lo) : math.subtract(room.hi, x.hi);
  const bool fits = admits(math.offset(x, offset));
  return fits && !math.saturated() ? std::optional(offset) : std::nullopt;
}

}  // namespace wai::audit
