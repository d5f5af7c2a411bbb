// The linear proof's step through a function of one element that is straight between a few points.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <optional>

#include "whg1/types.hpp"

namespace wai::bounds {

// weight * f(x) <= slope * x + constant, for every x in the range.
struct Line {
  std::int64_t slope = 0;
  Int128 constant = 0;
};

// The most that a coefficient of a linear form may be, so that its products fit 128 bits.
constexpr std::int64_t most_coefficient = std::int64_t{1} << 62U;

class PiecewiseLinear {
 public:
  // `exact` if f is straight between its kinks; `floored` if it is the floor of such a function.
  enum class Values : std::uint8_t { exact, floored };

  // At most two kinks. f must fit 64 bits over the range.
  PiecewiseLinear(Range range, std::initializer_list<std::int64_t> kinks,
                  const std::function<std::int64_t(std::int64_t)>& f,
                  Values values = Values::exact);

  // A float chooses the slope. The constant is then exact for that slope, whatever it is.
  Line above(std::int64_t weight) const {
    return whole_slope_ ? Line{weight * *whole_slope_, 0} : above_points(weight);
  }

 private:
  struct Point {
    std::int64_t x = 0;
    std::int64_t y = 0;
  };

  double best_slope(double side) const;
  Line above_points(std::int64_t weight) const;

  std::array<Point, 4> points_{};
  std::size_t count_ = 0;
  Values values_;
  std::optional<std::int8_t> whole_slope_;  // if f(x) is 0 or x throughout
  double slope_above_ = 0;
  double slope_below_ = 0;
};

}  // namespace wai::bounds
