#include <cmath>
#include <numeric>

#include "bounds/search/attempt.hpp"
#include "bounds/search/patterns.hpp"

namespace wai::bounds {
namespace {

constexpr double most_rounds = 48;
// Keeps a gain times a 64-bit step, summed over a field, within 128 bits.
constexpr double most_gain = 0x1p36;

// An input element, and by how much one step of it moves rq.t.
struct Lever {
  std::int64_t* value;
  Range range;
  double gain;

  std::int64_t whole_gain() const { return std::llround(gain); }
  Int128 room(bool upward) const {
    return upward ? Int128{range.hi} - *value : *value - Int128{range.lo};
  }
  bool can_move(Int128 steps) const { return range.holds(*value + steps); }
  void move(Int128 steps) const { *value = static_cast<std::int64_t>(*value + steps); }
};

// Tries each lever alone, along all the values that it can reach.
bool reach_with_one(const WantedValues& wanted, Int128 t, std::span<const Lever> levers) {
  constexpr std::size_t most_levers = 16;
  for (const Lever& lever : levers.last(std::min(levers.size(), most_levers))) {
    const Int128 gain = lever.whole_gain();
    if (gain == 0) continue;
    const Int128 down = lever.room(false);
    if (const auto found =
            wanted.first_wanted({t - down * gain, gain, down + lever.room(true) + 1})) {
      lever.move((found->small() - t) / gain);
      return true;
    }
  }
  return false;
}

// The nearest wanted value in one direction that the levers' common divisor allows.
std::optional<Int128> nearest_wanted(const WantedValues& wanted, Int128 t,
                                     std::span<const Lever> levers, bool upward) {
  std::int64_t divisor = 0;
  double reach = 0;
  for (const Lever& lever : levers) {
    divisor = std::gcd(divisor, lever.gain == std::round(lever.gain) ? lever.whole_gain() : 1);
    reach += std::abs(lever.gain) * static_cast<double>(lever.room(upward == (lever.gain > 0)));
  }
  const auto found = wanted.first_wanted(
      {t, upward ? divisor : -divisor, static_cast<Int128>(reach) / divisor + 1});
  return found ? std::optional(found->small()) : std::nullopt;
}

// The strongest levers first, and then two that make up the rest between them.
void move_by(Int128 gap, std::span<const Lever> levers, RandomSource& random) {
  for (const Lever& lever : levers) {
    const double wanted =
        std::clamp(std::round(static_cast<double>(gap) / lever.gain), -0x1p64, 0x1p64);
    const Int128 steps =
        std::clamp(static_cast<Int128>(wanted), -lever.room(false), lever.room(true));
    lever.move(steps);
    gap -= lever.gain == std::round(lever.gain)
               ? steps * lever.whole_gain()
               : static_cast<Int128>(std::round(static_cast<double>(steps) * lever.gain));
  }
  constexpr int most_pairs = 64;
  constexpr int most_pair_steps = 256;
  for (int pair = 0; pair < most_pairs && gap != 0; ++pair) {
    const Lever& one = levers[random.below(levers.size())];
    const Lever& other = levers[random.below(levers.size())];
    if (&one == &other || other.whole_gain() == 0) continue;
    for (Int128 steps = -most_pair_steps; steps <= most_pair_steps; ++steps) {
      const Int128 rest = gap - steps * one.whole_gain();
      if (!one.can_move(steps) || rest % other.whole_gain() != 0 ||
          !other.can_move(rest / other.whole_gain()))
        continue;
      one.move(steps);
      other.move(rest / other.whole_gain());
      return;
    }
  }
}

struct Levers {
  std::vector<Lever> levers;  // the strongest first
  double value;               // of the surrogate, before any moves
};

Levers levers_of(Surrogate& surrogate, whg1::Request& request) {
  std::vector<Lever> levers;
  std::vector<double> x;
  for (const Variable& variable : surrogate.variables()) {
    levers.push_back({&request.inputs[variable.input].data[variable.index], variable.range, 0});
    x.push_back(static_cast<double>(*levers.back().value));
  }
  // At the very end of a saturate range the local slope is 0, so the bound's slope stands in.
  std::vector<double> local(x.size());
  std::vector<double> relaxed(x.size());
  const double value = surrogate.evaluate(x, 0, local);
  surrogate.evaluate(x, 1, relaxed);
  const bool flat = std::ranges::all_of(local, [](double gain) { return gain == 0; });
  for (std::size_t i = 0; i < x.size(); ++i) levers[i].gain = flat ? relaxed[i] : local[i];
  std::erase_if(levers, [](const Lever& lever) {
    return lever.gain == 0 || !(std::abs(lever.gain) < most_gain);
  });
  std::ranges::stable_sort(levers, std::greater<>(),
                           [](const Lever& lever) { return std::abs(lever.gain); });
  return {std::move(levers), value};
}

// Only one pair of factors may give a wanted product, and no single lever leads to that.
void move_to_factors(const WantedValues& wanted, Element at, Attempt& attempt,
                     whg1::Request& request) {
  const whg1::Graph& graph = attempt.context.graph;
  for (std::size_t i = 0; i < wanted.factors.size(); ++i) {
    const TensorId input = graph.nodes[wanted.measure.node].inputs[i];
    if (graph.tensors[input].channels == 1) at.channel = 0;
    Surrogate surrogate(attempt.context, attempt.geometry,
                        {.tensor = input, .terms = {{at, 1}}, .output = at}, attempt.kernels);
    const auto [levers, value] = levers_of(surrogate, request);
    const double gap = std::round(approximate(wanted.factors[i]) - value);
    if (!levers.empty() && std::abs(gap) < 0x1p64)
      move_by(static_cast<Int128>(gap), levers, attempt.random);
  }
}

}  // namespace

// Exact where rq.t is linear in the input. Elsewhere each round starts from what the last one gave.
Evidence search_value(const WantedValues& wanted, Attempt attempt) {
  const whg1::Graph& graph = attempt.context.graph;
  const Objective objective =
      objective_for(attempt.context, attempt.geometry, {wanted.measure, wanted.channel},
                    attempt.number, spot_for(attempt.number), attempt.random);
  const TensorId output = output_of(graph, wanted.measure);
  attempt.narrow_to(output, objective.output);
  if (!suits_attempt(attempt.geometry)) return {};
  Surrogate surrogate(attempt.context, attempt.geometry, objective, attempt.kernels);
  const std::size_t position =
      index_in(attempt.geometry.window_of(output), {0, objective.output.y, objective.output.x});

  whg1::Request request;
  const auto rounds =
      static_cast<std::size_t>(std::clamp(attempt.work / attempt.geometry.work, 2.0, most_rounds));
  for (std::size_t round = 0; round < rounds && !attempt.effort.expired(); ++round) {
    if (round % 4 == 0)
      request = request_of(graph, attempt.geometry,
                           round % 12 == 4 ? Pattern::small : Pattern::uniform, attempt.random);
    if (round % 8 == 0) move_to_factors(wanted, objective.output, attempt, request);
    const Decodes decodes = attempt.decodes_of(request, 0);
    const Probed probed = probe(decodes, wanted.measure, wanted.channel, attempt.effort);
    if (!probed.refused && std::ranges::any_of(probed.values, wanted.wants))
      return replay(decodes, attempt.watch, attempt.effort).evidence;
    const std::vector<Lever> levers = levers_of(surrogate, request).levers;
    if (position >= probed.values.size() || levers.empty()) continue;

    const Int128 t = probed.values[position];
    if (round % 4 < 2 && reach_with_one(wanted, t, levers)) continue;
    const bool upward = attempt.random.one_in(2);
    std::optional<Int128> nearest = nearest_wanted(wanted, t, levers, upward);
    if (!nearest) nearest = nearest_wanted(wanted, t, levers, !upward);
    if (nearest) move_by(*nearest - t, levers, attempt.random);
  }
  return {};
}

}  // namespace wai::bounds
