// One try at a goal or at wanted values. Attempts share nothing that changes, so any number can run
// at once.
#pragma once

#include "bounds/search/replay.hpp"
#include "bounds/search/surrogate.hpp"

namespace wai::bounds {

struct Attempt {
  const SearchContext& context;
  const Watch& watch;
  const Effort& effort;
  FloatKernels& kernels;
  Geometry geometry;
  std::size_t number = 0;  // of earlier attempts at the same thing
  double work = 0;         // to spend, in about nanoseconds
  RandomSource random;
};

// Raises the surrogate by gradient ascent, backs away from checks that refuse, and then moves
// single elements.
Evidence search_extreme(const Goal& goal, Attempt attempt);

// Solves for an input on which rq.t lands exactly on a wanted value.
Evidence search_value(const WantedValues& wanted, Attempt attempt);

}  // namespace wai::bounds
