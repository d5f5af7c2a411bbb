// Facts about a tensor's elements that depend on the channel, the phase and the reach.
#pragma once

#include "bounds/tight/form.hpp"
#include "bounds/tight/sum_bounds.hpp"

namespace wai::bounds {

// Each list has a fact for every channel at any phase. If there are several phases, a fact for
// every channel at each of them follows.
template <class Fact>
struct ByPlace {
  std::uint32_t channels = 0;
  Period period{};
  std::vector<Fact> inside{};    // at positions surely inside the tensor
  std::vector<Fact> anywhere{};  // at any position

  bool empty() const { return inside.empty(); }
  std::vector<Fact>& of(Reach reach) { return reach == Reach::inside ? inside : anywhere; }

  // What holds of the element, and of every one that lies whole `repeat`s from it.
  const Fact& at(Reach reach, const Period& repeat, const Element& element) const {
    const bool by_phase = period.phases() > 1 && period.divides(repeat);
    return (
        reach == Reach::inside
            ? inside
            : anywhere)[(by_phase ? 1 + period.phase_of(element) : 0) * channels + element.channel];
  }

  // The fact for each channel at one of the form's positions.
  std::span<const Fact> at(const Form& form, std::int64_t y, std::int64_t x) const {
    return {&at(form.is_sure(y, x) ? Reach::inside : Reach::anywhere, form.repeat, {0, y, x}),
            channels};
  }
};

// More facts than this are not kept by phase.
constexpr std::int64_t most_phased_facts = std::int64_t{1} << 15U;

}  // namespace wai::bounds
