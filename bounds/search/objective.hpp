// From a goal to a weighted sum of particular elements, which gradient ascent can then raise.
#pragma once

#include "bounds/search/field.hpp"
#include "bounds/search/measure.hpp"
#include "bounds/tight/proof.hpp"

namespace wai::bounds {

// What every part of one search reads.
struct SearchContext {
  const whg1::Graph& graph;
  const Proof& proof;
  const Makers& makers;
  // From may_be_refused(). A field shows a complete decode only if it has them all.
  std::span<const TensorId> checked;
};

// How much of a tensor's own node has been applied to the elements of an objective.
enum class Stage : std::uint8_t { operands, result, stored };

struct Objective {
  struct Term {
    Element element;
    double weight = 0;
    double potential = 0;  // the most that it can add
  };

  TensorId tensor;
  Stage stage = Stage::stored;
  std::vector<Term> terms{};
  bool positive_only = false;  // a partial sum leaves out the terms that would lower it
  double offset = 0;
  Element output{};  // of the measured node

  Window window() const;
};

// The tensor that the measure's node computes, or that it measures.
TensorId output_of(const whg1::Graph& graph, const Measure& measure);

// Where the position with the most potential is sought: the borders and the middle, the borders and
// a random inner place, or such a place alone.
enum class Spot : std::uint8_t { middle, anywhere, inner };

inline Spot spot_for(std::size_t attempt) {
  return attempt == 0 ? Spot::middle : (attempt % 4 < 2 ? Spot::anywhere : Spot::inner);
}

Objective objective_for(const SearchContext& context, const Geometry& geometry, const Goal& goal,
                        std::size_t attempt, Spot spot, RandomSource& random);

// Near enough to guide a search, and to rank by.
double approximate(const Number& value);

}  // namespace wai::bounds
