// What a node does to one element once its operands are summed or multiplied, in floating point.
#pragma once

#include <limits>

#include "bounds/search/objective.hpp"

namespace wai::bounds {

// It ignores rounding, and takes a norm for the identity: it only has to point uphill.
class Curve {
 public:
  Curve() = default;
  Curve(const SearchContext& context, const Geometry& geometry, TensorId tensor, Stage stage);

  struct Point {
    double value = 0;
    double slope = 0;
  };

  // The slope is the local one at `relaxation` 0, and at 1 that of a linear bound over the proved
  // interval, which does not vanish where a clamp is flat.
  Point at(std::uint32_t channel, double operand, double relaxation) const;

 private:
  static constexpr double unbounded = std::numeric_limits<double>::infinity();

  struct Channel {
    double scale = 1;
    double bias = 0;
    double chord = 1;
  };

  void scale_by(const whg1::Operator& op, const Geometry& geometry);
  // False if the operator is straight.
  bool piecewise_like(const whg1::Operator& op);
  double bent(double value) const;

  std::vector<Channel> channels_;
  double negative_slope_ = 1;
  const whg1::IntArray* table_ = nullptr;
  double least_ = -unbounded;
  double greatest_ = unbounded;
};

}  // namespace wai::bounds
