// Trying a batch of inputs on the goals, side by side.
#pragma once

#include "certifier/kit/goals.hpp"
#include "certifier/kit/inputs.hpp"

namespace wai::kit {

struct Job {
  std::function<Sequence(bounds::RandomSource&, double& work)> make;
  std::optional<std::size_t> goal{};  // that it is made for
};

enum class Against : std::uint8_t { no_fault, likely_faults, all_open_faults };

struct Reach {
  std::size_t goal;
  std::size_t depth;
  double wasted;
};

struct Tried {
  SharedSequence sequence{};  // null if the model refuses it
  std::vector<std::pair<NodeId, WidestSum>> sums{};
  std::vector<Reach> reaches{};
  std::vector<std::size_t> exposes{};
  double work = 0;
};

class Trials {
 public:
  Trials(const Simulator& simulator, const Inputs& inputs, Goals& goals,
         const bounds::Effort& effort)
      : simulator_(simulator), inputs_(inputs), goals_(goals), effort_(effort) {}

  // The goals learn the widest sums, and how far each fault got.
  std::vector<Tried> try_all(std::span<const Job> jobs, Against against, std::uint64_t seed);
  // In about nanoseconds of one core.
  double spent() const { return spent_; }

 private:
  std::optional<Recording> record_within_checks(Sequence& sequence) const;
  void note_sums(const Recording& recording, Tried& tried) const;
  void test(std::size_t goal, const Recording& recording, Tried& tried) const;
  Tried try_one(const Job& job, bounds::RandomSource random, Against against) const;

  const Simulator& simulator_;
  const Inputs& inputs_;
  Goals& goals_;
  const bounds::Effort& effort_;
  double spent_ = 0;
};

}  // namespace wai::kit
