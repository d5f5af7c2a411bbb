#include "bounds/tight/piecewise_linear.hpp"

#include <cmath>
#include <limits>

namespace wai::bounds {

PiecewiseLinear::PiecewiseLinear(Range range, std::initializer_list<std::int64_t> kinks,
                                 const std::function<std::int64_t(std::int64_t)>& f, Values values)
    : values_(values) {
  const auto add = [&](std::int64_t x) { points_.at(count_++) = {x, f(x)}; };
  add(range.lo);
  for (const std::int64_t kink : kinks) {
    if (points_.at(count_ - 1).x < kink && kink < range.hi) add(kink);
  }
  if (range.hi > range.lo) add(range.hi);
  slope_above_ = best_slope(1);
  slope_below_ = best_slope(-1);
  for (const std::int8_t slope : {std::int8_t{1}, std::int8_t{0}}) {
    const auto is_on_line = [&](const Point& point) { return point.y == slope * point.x; };
    if (values == Values::exact &&
        std::ranges::all_of(std::span(points_).first(count_), is_on_line))
      whole_slope_ = slope;
  }
}

// Of the lines through two points' slope that lie above (side 1) or below (side -1) all points, the
// one that leaves the least area. A steep one is charged extra, since it carries a larger
// coefficient into every earlier step; so relu's lower slope is 0 unless its input is mostly
// positive.
double PiecewiseLinear::best_slope(double side) const {
  constexpr double charge = 0.2;
  const auto gap = [](std::int64_t from, std::int64_t to) {
    return static_cast<double>(Int128{to} - from);
  };
  const std::span<const Point> points(points_.data(), count_);
  const Point& start = points.front();
  const double width = gap(start.x, points.back().x);
  double best = 0;
  double least_cost = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < count_; ++i) {
    for (const Point& other : points.subspan(i + 1)) {
      const double slope = gap(points[i].y, other.y) / gap(points[i].x, other.x);
      double height = -std::numeric_limits<double>::infinity();  // in the middle of the range
      for (const Point& point : points) {
        height = std::max(
            height, side * (gap(start.y, point.y) + slope * (width / 2 - gap(start.x, point.x))));
      }
      if (const double cost = height + charge * std::abs(slope) * width; cost < least_cost) {
        least_cost = cost;
        best = slope;
      }
    }
  }
  return best;
}

Line PiecewiseLinear::above_points(std::int64_t weight) const {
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
