// search/ looks for inputs that drive a graph's values far out. Only what the evaluator replays
// (replay.hpp) is kept as evidence, so nothing here has to be trusted. Work is counted and not
// timed, so a seed gives one result. Start at Search below; attempt.hpp has its two methods.
#pragma once

#include <tuple>

#include "bounds/search/attempt.hpp"

namespace wai::bounds {

// What it would take to settle something about one channel of one node.
struct SearchTask {
  NodeId node{};
  double priority = 0;  // among a node's tasks, the greatest go first
  std::vector<Goal> goals{};
  std::vector<WantedValues> wanted{};
};

class Search {
 public:
  // The graph must meet acc64.
  Search(const whg1::Graph& graph, const GraphBounds& certified, std::uint64_t seed,
         const Effort& effort);

  // False if no decode was found that is valid.
  bool can_run() const { return !geometries_.empty(); }
  // Of a whole decode.
  double least_work() const { return geometries_.at_most({}, 0).work; }
  const Evidence& evidence() const { return evidence_; }

  // Takes evidence only of these nodes from now on, and forgets which channels showed the earlier.
  void focus_on(Stretch nodes);

  // Each spends about `work` nanoseconds of processor time at most, and watches for all the tasks.

  // Random and extreme inputs: at most `count`. Of a costly decode it evaluates a field, for as
  // late a node as it can.
  void try_patterns(const Proof& proof, std::span<const SearchTask> tasks, std::size_t count,
                    double work);
  // Takes up to `breadth` of each node's tasks, those tried least often first. It leaves out one
  // whose field alone is more work.
  void run_tasks(const Proof& proof, std::span<const SearchTask> tasks, std::size_t breadth,
                 double work);
  // Pushes these intermediates as far as it can, in whichever channel.
  void search_widest(const Proof& proof, std::span<const Measure> measures, double work);

 private:
  using Job = std::function<Evidence()>;
  using Subject = std::tuple<Measure, std::uint32_t, int>;

  void run(std::span<const Job> jobs, std::string_view activity);
  std::vector<const SearchTask*> chosen(std::span<const SearchTask> tasks,
                                        std::size_t breadth) const;
  Watch watch_for(std::span<const SearchTask> tasks) const;
  std::optional<Geometry> affordable_part(const SearchContext& context, const Geometry& geometry,
                                          double most_work, UInt128 most_bytes) const;
  // The size at which to search for the values of a tensor, and the work of evaluating one there.
  struct Cover {
    Geometries::SizeIndex size;
    double work = 0;
  };
  const Cover& cover_of(const SearchContext& context, TensorId tensor);
  Geometry geometry_for(const Goal& goal, Geometries::SizeIndex index, std::size_t attempt,
                        double work, RandomSource& random);
  void vary_scalars(whg1::ScalarValues& scalars, RandomSource& random, bool shapes_too) const;

  const whg1::Graph& graph_;
  const Effort& effort_;
  Makers makers_;
  std::vector<TensorId> checked_;
  Stretch focus_;
  Geometries geometries_;
  FloatKernels kernels_;
  RandomSource random_;
  Evidence evidence_;
  std::size_t patterns_tried_ = 0;
  std::map<Subject, std::size_t> attempts_;
  std::map<TensorId, Cover> covers_;
};

}  // namespace wai::bounds
