#include "bounds/tight/sum_bounds.hpp"

namespace wai::bounds {
namespace {

// Calls visit(tap class, term) for each weight. A tap that can miss may read the padding.
template <class Visit>
void for_each_term(const Kernel& kernel, std::uint32_t channel, const Activations& x, Reach reach,
                   const IntervalArithmetic& math, const Visit& visit) {
  const std::uint32_t class_rows = kernel.classes(kernel.rows);
  const std::uint32_t class_columns = kernel.classes(kernel.columns);
  for (std::uint32_t input = 0; input < kernel.depth; ++input) {
    const Interval real = math.offset(x.channels[kernel.first_input(channel) + input], x.offset);
    const Interval or_padding = hull(real, Interval::point(x.offset));
    const whg1::IntArray weights = kernel.plane(channel, input);
    std::size_t index = 0;
    for (std::uint32_t i = 0; i < kernel.rows.kernel; ++i) {
      const bool row_misses = reach == Reach::anywhere || kernel.can_miss(kernel.rows, i);
      for (std::uint32_t j = 0; j < kernel.columns.kernel; ++j) {
        const bool misses = row_misses || kernel.can_miss(kernel.columns, j);
        visit(std::size_t{i % class_rows} * class_columns + j % class_columns,
              math.scaled(weights[index++], misses ? or_padding : real));
      }
    }
  }
}

// The sum of the `count` greatest of values that are not negative.
Number sum_of_greatest(std::vector<Number>& values, std::size_t count, const Arithmetic& math) {
  count = std::min(count, values.size());
  std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(count),
                   values.end(), std::greater<>());
  Number sum;
  for (std::size_t i = 0; i < count; ++i) sum = math.add(sum, values[i]);
  return sum;
}

}  // namespace

SumBounds bound_sum(const Kernel& kernel, std::uint32_t channel, const Activations& x, Reach reach,
                    const IntervalArithmetic& math) {
  Hull terms;
  std::vector<Interval> partial(kernel.classes());
  std::vector<Interval> finished(kernel.classes());
  for_each_term(kernel, channel, x, reach, math, [&](std::size_t tap_class, const Interval& term) {
    terms.add(term);
    partial[tap_class] = math.sum(partial[tap_class], with_zero(term));
    finished[tap_class] = math.sum(finished[tap_class], term);
  });
  SumBounds sums{terms.interval(), {}, kernel.has_empty_class() ? Interval{} : finished.front()};
  for (std::size_t i = 0; i < partial.size(); ++i) {
    sums.partial = hull(sums.partial, partial[i]);
    sums.finished = hull(sums.finished, finished[i]);
  }
  return sums;
}

Interval bound_few_terms(const Kernel& kernel, std::uint32_t channel, const Activations& x,
                         std::size_t count, const IntervalArithmetic& math) {
  std::vector<std::vector<Number>> highs(kernel.classes());
  std::vector<std::vector<Number>> lows(kernel.classes());
  for_each_term(kernel, channel, x, Reach::inside, math,
                [&](std::size_t tap_class, const Interval& term) {
                  highs[tap_class].push_back(max(term.hi, 0));
                  lows[tap_class].push_back(max(-term.lo, 0));
                });
  Interval sums;
  for (std::size_t i = 0; i < highs.size(); ++i) {
    sums = hull(sums,
                {-sum_of_greatest(lows[i], count, math), sum_of_greatest(highs[i], count, math)});
  }
  return sums;
}

}  // namespace wai::bounds
