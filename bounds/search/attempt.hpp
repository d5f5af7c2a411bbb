// One try at a goal or at wanted values. Attempts share nothing that changes, so any number can run
// at once.
#pragma once

#include "bounds/search/replay.hpp"
#include "bounds/search/surrogate.hpp"

namespace wai::bounds {

// Whether an attempt can work on what the geometry evaluates. Its surrogate holds all of that, and
// takes hundreds of bytes for each term of a sum.
inline bool suits_attempt(const Geometry& geometry) {
  constexpr double most_work = 3e9;
  return geometry.work <= most_work && geometry.peak_bytes() <= 8 * light_bytes;
}

struct Attempt {
  const SearchContext& context;
  const Watch& watch;
  const Effort& effort;
  FloatKernels& kernels;
  Geometry geometry;
  std::size_t number = 0;  // of earlier attempts at the same thing
  double work = 0;         // to spend, in about nanoseconds
  RandomSource random;

  static constexpr double worth_narrowing = 4;
  // From here on evaluates only the field of this element, unless the whole decode takes less than
  // so many times the work.
  void narrow_to(TensorId tensor, const Element& element);
  Decodes decodes_of(const whg1::Request& request, double most_work) const;
};

// The tensors whose check may refuse a decode whose data inputs are in range.
std::vector<TensorId> may_be_refused(const whg1::Graph& graph, const GraphBounds& certified);

// The geometry with the field of this window, and of all that decides whether a decode completes.
// Nothing if that is more work.
std::optional<Geometry> narrowed(const SearchContext& context, Geometry geometry, TensorId tensor,
                                 const Window& window, double most_work);

// Raises the surrogate by gradient ascent, backs away from checks that refuse, and then moves
// single elements.
Evidence search_extreme(const Goal& goal, Attempt attempt);

// Solves for an input on which rq.t lands exactly on a wanted value.
Evidence search_value(const WantedValues& wanted, Attempt attempt);

}  // namespace wai::bounds
