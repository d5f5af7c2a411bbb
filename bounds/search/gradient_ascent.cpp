#include "bounds/search/gradient_ascent.hpp"

#include <cmath>

namespace wai::bounds {
namespace {

constexpr double most_steps = 60;
constexpr double most_starts = 8;

double sign_of(double value) { return value > 0 ? 1 : (value < 0 ? -1 : 0); }

// A double cannot hold every 64-bit value, so the ends are taken as they are.
std::int64_t integer_within(double value, Range range) {
  if (value >= static_cast<double>(range.hi)) return range.hi;
  return value > static_cast<double>(range.lo) ? nearest(std::llround(value), range) : range.lo;
}

class GradientAscent {
 public:
  explicit GradientAscent(Surrogate& surrogate)
      : surrogate_(surrogate),
        variables_(surrogate.variables()),
        x_(variables_.size()),
        gradient_(x_.size()),
        best_x_(x_.size()) {}

  void start_at_linear_bound() {
    for (std::size_t i = 0; i < x_.size(); ++i)
      x_[i] = (static_cast<double>(variables_[i].range.lo) +
               static_cast<double>(variables_[i].range.hi)) /
              2;
    surrogate_.evaluate(x_, 1, gradient_);
    move(gradient_, 1);
    best_x_ = x_;
  }

  // Half of the starts keep most of the best so far.
  void start_at_random(RandomSource& random) {
    const std::size_t one_changed_in = random.one_in(2) ? 1 : 3;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      x_[i] = random.one_in(one_changed_in)
                  ? static_cast<double>(random.within(variables_[i].range))
                  : best_x_[i];
    }
  }

  // Steps shrink, and slopes turn from the bound's to the local ones, as the ascent goes on.
  void ascend(std::size_t steps, const Effort& effort) {
    std::vector<double> momentum(x_.size());
    for (std::size_t step = 0; step < steps && !effort.expired(); ++step) {
      const double left = 1 - static_cast<double>(step + 1) / static_cast<double>(steps);
      if (const double value = surrogate_.evaluate(x_, 0.3 * left * left, gradient_);
          value > best_) {
        best_ = value;
        best_x_ = x_;
      }
      for (std::size_t i = 0; i < x_.size(); ++i) momentum[i] = 0.6 * momentum[i] + gradient_[i];
      move(momentum, 0.03 + 0.5 * left);
    }
  }

  BestPoint best() const {
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < x_.size(); ++i)
      values.push_back(integer_within(best_x_[i], variables_[i].range));
    return {std::move(values), best_};
  }

 private:
  // By that share of each variable's range.
  void move(std::span<const double> direction, double share) {
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const auto lo = static_cast<double>(variables_[i].range.lo);
      const auto hi = static_cast<double>(variables_[i].range.hi);
      x_[i] = std::clamp(x_[i] + sign_of(direction[i]) * share * (hi - lo), lo, hi);
    }
  }

  Surrogate& surrogate_;
  const std::vector<Variable>& variables_;
  std::vector<double> x_;
  std::vector<double> gradient_;
  std::vector<double> best_x_;
  double best_ = -std::numeric_limits<double>::infinity();
};

}  // namespace

BestPoint gradient_ascent(Surrogate& surrogate, double most_work, RandomSource& random,
                          const Effort& effort) {
  if (surrogate.variables().empty()) return {};
  const double evaluations = most_work / surrogate.work();
  const auto steps = static_cast<std::size_t>(std::min(evaluations, most_steps));
  const auto starts = static_cast<std::size_t>(std::min(evaluations / most_steps, most_starts));
  GradientAscent ascent(surrogate);
  ascent.start_at_linear_bound();
  ascent.ascend(steps, effort);
  for (std::size_t start = 1; start < starts; ++start) {
    ascent.start_at_random(random);
    ascent.ascend(steps, effort);
  }
  return ascent.best();
}

}  // namespace wai::bounds
