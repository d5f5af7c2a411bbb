// Raises a surrogate's value by the signs of its gradient.
#pragma once

#include "bounds/search/surrogate.hpp"

namespace wai::bounds {

struct BestPoint {
  std::vector<std::int64_t> values;
  double height = 0;
};

// The best values found for the surrogate's variables in about `most_work`. The first start is the
// corner that the linear bound points to, which is the exact answer where a sum reads an input.
BestPoint gradient_ascent(Surrogate& surrogate, double most_work, RandomSource& random,
                          const Effort& effort);

}  // namespace wai::bounds
