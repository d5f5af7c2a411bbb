#include "bounds/tight/bend.hpp"

#include <limits>

namespace wai::bounds {

Bend::Bend(Range range, std::initializer_list<std::int64_t> kinks,
           const std::function<std::int64_t(std::int64_t)>& f, Values values)
    : values_(values) {
  const auto add = [&](std::int64_t x) { points_.at(count_++) = {x, f(x)}; };
  add(range.lo);
  for (const std::int64_t kink : kinks) {
    if (points_.at(count_ - 1).x < kink && kink < range.hi) add(kink);
  }
  if (range.hi > range.lo) add(range.hi);
  slope_above_ = hull_slope(1);
  slope_below_ = hull_slope(-1);
}

// The slope of the points' upper (side 1) or lower (side -1) hull in the middle of the range: of
// all lines on that side, it leaves the least area.
double Bend::hull_slope(double side) const {
  const auto gap = [](std::int64_t from, std::int64_t to) {
    return static_cast<double>(Int128{to} - from);
  };
  const std::int64_t start = points_.front().x;
  const double middle = gap(start, points_.at(count_ - 1).x) / 2;
  double best_slope = 0;
  double best_height = -std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < count_; ++i) {
    for (std::size_t j = i + 1; j < count_; ++j) {
      const Point& a = points_.at(i);
      const Point& b = points_.at(j);
      if (gap(start, a.x) > middle || gap(start, b.x) < middle) continue;
      const double slope = gap(a.y, b.y) / gap(a.x, b.x);
      const double height =
          side * (gap(points_.front().y, a.y) + slope * (middle - gap(start, a.x)));
      if (height > best_height) {
        best_height = height;
        best_slope = slope;
      }
    }
  }
  return best_slope;
}

Line Bend::above(std::int64_t weight) const {
  const double chosen = weight > 0 ? slope_above_ : slope_below_;
  constexpr auto most = static_cast<double>(most_coefficient);
  Line line;
  line.slope = chosen == 1 ? weight
                           : static_cast<std::int64_t>(
                                 std::clamp(chosen * static_cast<double>(weight), -most, most));

  // weight * f(x) - slope * x is straight between the points, so it is greatest at one of them.
  const auto excess = [&](const Point& point) {
    return Int128{weight} * point.y - Int128{line.slope} * point.x;
  };
  line.constant = excess(points_.front());
  for (std::size_t i = 1; i < count_; ++i)
    line.constant = std::max(line.constant, excess(points_[i]));
  // A floor lies less than 1 from the straight function, at the points and between them.
  if (values_ == Values::floored) line.constant += weight < 0 ? -weight : weight;
  return line;
}

}  // namespace wai::bounds
