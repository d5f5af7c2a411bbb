// Inputs to try: plain patterns, variations of a promising one, and those that the search aims at
// one fault. All have one size. Nothing here decides what an input exposes.
#pragma once

#include "bounds/search/attempt.hpp"
#include "bounds/search/patterns.hpp"
#include "certifier/kit/risks.hpp"
#include "certifier/kit/simulator.hpp"

namespace wai::kit {

// The size that is asked for, else a sized graph's greatest, else the least at which no border cuts
// the field of any sum. Throws a Refusal.
bounds::Geometry choose_geometry(const whg1::Graph& graph, std::optional<whg1::Size> size);

// Each function may be called from several threads.
class Inputs {
 public:
  Inputs(const Simulator& simulator, const audit::GraphFacts& facts, bounds::Geometry geometry,
         std::size_t decodes, const bounds::Effort& effort);

  // Of one recording, in about nanoseconds.
  double work() const;

  Sequence patterned(bounds::Pattern pattern, bounds::RandomSource& random) const;
  // Each is as near to 0 as it may be.
  Sequence with_plain_scalars(Sequence sequence) const;
  // Flat areas with some noise. An error at one level then shows in a whole area, and so outlasts
  // an average.
  Sequence textured(bounds::RandomSource& random) const;
  // A part of it is changed, or is taken from `other`.
  Sequence varied(Sequence sequence, const Sequence& other, bounds::RandomSource& random) const;
  // Only the elements in the field of one value are changed. It adds to `work`.
  Sequence aimed(const Fault& fault, const Risk& risk, Sequence sequence,
                 bounds::RandomSource& random, double& work);

 private:
  const Range& range_of(std::size_t input) const {
    return graph_.tensors[data_inputs_[input]].range;
  }
  whg1::ScalarValues random_scalars(bounds::RandomSource& random) const;
  bounds::Objective objective_of(const Fault& fault, const Risk& risk,
                                 bounds::RandomSource& random) const;

  const whg1::Graph& graph_;
  const audit::GraphFacts& facts_;
  const bounds::Effort& effort_;
  bounds::Geometry geometry_;
  std::size_t decodes_;
  std::vector<TensorId> data_inputs_;
  bounds::Geometries geometries_;
  bounds::Makers makers_;
  std::vector<TensorId> checked_;
  bounds::SearchContext context_;
  bounds::FloatKernels kernels_;
};

}  // namespace wai::kit
