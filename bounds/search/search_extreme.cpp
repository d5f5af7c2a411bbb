
#include <numeric>

#include "bounds/search/attempt.hpp"
#include "bounds/search/gradient_ascent.hpp"
#include "bounds/search/patterns.hpp"

namespace wai::bounds {
namespace {

constexpr double short_ascent_steps = 12;
constexpr double most_positions = 32;
constexpr double work_for_objective = 5e5;
constexpr double most_local_moves = 400;
constexpr double least_local_moves = 20;
// A state gets this share of an attempt's work to build up in.
constexpr double state_share = 0.1;

class ExtremeSearch {
 public:
  ExtremeSearch(const Goal& goal, Attempt& attempt)
      : goal_(goal), attempt_(attempt), graph_(attempt.context.graph) {}

  Evidence run() {
    Surrogate surrogate = best_position();
    attempt_.narrow_to(output_of(graph_, goal_.measure), surrogate.objective().output);
    if (!suits_attempt(attempt_.geometry)) return {};
    if (attempt_.geometry.field)
      surrogate =
          Surrogate(attempt_.context, attempt_.geometry, surrogate.objective(), attempt_.kernels);
    whg1::Request request = filled(Pattern::zero);
    const std::vector<std::int64_t> values =
        gradient_ascent(surrogate, attempt_.work / 2, attempt_.random, attempt_.effort).values;
    for (std::size_t i = 0; i < values.size(); ++i)
      element(request, surrogate.variables()[i]) = values[i];

    Replayed replayed = replay_all(request);
    Evidence evidence = std::move(replayed.evidence);
    if (replayed.refused && !score(evidence)) {
      if (!retreat(request, surrogate.variables(), values)) return evidence;
      evidence.merge(replay_all(request).evidence);
    }
    if (!at_bound(score(evidence)) && move_locally(request, surrogate.variables()))
      evidence.merge(replay_all(request).evidence);
    if (goal_.clipping) scatter(request, surrogate.variables(), evidence);
    return evidence;
  }

 private:
  static std::int64_t& element(whg1::Request& request, const Variable& variable) {
    return request.inputs[variable.input].data[variable.index];
  }

  // Behind strides, each position has other weights in its field, and a short ascent tells which is
  // best.
  Surrogate best_position() {
    const auto surrogate_for = [&](Spot spot) {
      return Surrogate(attempt_.context, attempt_.geometry,
                       objective_for(attempt_.context, attempt_.geometry, goal_, attempt_.number,
                                     spot, attempt_.random),
                       attempt_.kernels);
    };
    Surrogate best = surrogate_for(spot_for(attempt_.number));
    if (best.variables().empty()) return best;
    const double short_ascent = short_ascent_steps * best.work();
    const auto positions = static_cast<std::size_t>(
        std::min(attempt_.work / 2 / (short_ascent + work_for_objective), most_positions));
    if (positions < 2) return best;
    double height = gradient_ascent(best, short_ascent, attempt_.random, attempt_.effort).height;
    for (std::size_t position = 1; position < positions && !attempt_.effort.expired(); ++position) {
      Surrogate other = surrogate_for(Spot::inner);
      if (other.variables().empty()) continue;
      if (const double reached =
              gradient_ascent(other, short_ascent, attempt_.random, attempt_.effort).height;
          reached > height) {
        height = reached;
        best = std::move(other);
      }
    }
    return best;
  }

  whg1::Request filled(Pattern pattern) {
    return request_of(graph_, attempt_.geometry, pattern, attempt_.random);
  }

  Replayed replay_all(const whg1::Request& request) const {
    return replay(attempt_.decodes_of(request, attempt_.work * state_share), attempt_.watch,
                  attempt_.effort);
  }

  Probed probed(const whg1::Request& request) const {
    return probe(attempt_.decodes_of(request, 3 * attempt_.geometry.work), goal_.measure,
                 goal_.channel, attempt_.effort);
  }

  // Greater is better.
  std::optional<Number> score(const std::optional<Interval>& reached) const {
    if (!reached) return std::nullopt;
    return toward_goal(goal_.direction == Direction::up ? reached->hi : reached->lo);
  }
  std::optional<Number> score(const Evidence& evidence) const {
    const auto seen = evidence.of(goal_.measure, goal_.channel);
    return score(seen ? std::optional(seen->interval()) : std::nullopt);
  }

  Number toward_goal(const Number& value) const {
    return goal_.direction == Direction::up ? value : -value;
  }
  bool at_bound(const std::optional<Number>& reached) const {
    return reached && *reached >= toward_goal(goal_.bound);
  }

  // Goes as far from an input that passes every check toward `values` as the checks allow.
  bool retreat(whg1::Request& request, std::span<const Variable> variables,
               std::span<const std::int64_t> values) {
    const whg1::Request wanted = request;
    for (const Pattern pattern :
         {Pattern::zero, Pattern::middle, Pattern::least, Pattern::greatest, Pattern::small}) {
      request = filled(pattern);
      if (probed(request).refused) continue;
      const whg1::Request start = request;
      std::vector<std::int64_t> refused(values.begin(), values.end());
      const auto halvings =
          static_cast<std::size_t>(std::clamp(attempt_.work / attempt_.geometry.work, 6.0, 64.0));
      for (std::size_t halving = 0; halving < halvings; ++halving) {
        whg1::Request halfway = request;
        for (std::size_t i = 0; i < refused.size(); ++i) {
          std::int64_t& value = element(halfway, variables[i]);
          value = std::midpoint(value, refused[i]);
        }
        if (halfway.inputs == request.inputs) break;
        if (!probed(halfway).refused) {
          request = std::move(halfway);
          continue;
        }
        for (std::size_t i = 0; i < refused.size(); ++i)
          refused[i] = element(halfway, variables[i]);
      }
      // The checks may lie many powers of two inside the declared range.
      const auto is_accepted = [&](const whg1::Request& one) { return !probed(one).refused; };
      if (request.inputs == start.inputs)
        request = shrunk_until(graph_, wanted, is_accepted).value_or(start);
      return true;
    }
    return false;
  }

  // An extreme has no term of the other sign. Moves ever more of its elements, to give it some.
  void scatter(whg1::Request& request, std::span<const Variable> variables, Evidence& evidence) {
    constexpr std::size_t moved_one_in = 8;
    const auto is_best = [](const Observation& seen) {
      return seen.site->clipping == WrongIn::order_of_weights;
    };
    // Where the inputs have one sign, this one has the most of both signs.
    evidence.merge(replay_all(filled(Pattern::greatest)).evidence);
    const double rounds =
        std::clamp(attempt_.work / attempt_.geometry.work, 2.0, least_local_moves);
    for (std::size_t round = 0;
         round < static_cast<std::size_t>(rounds) && !attempt_.effort.expired() &&
         std::ranges::none_of(evidence.wanted_seen(goal_.measure, goal_.channel), is_best);
         ++round) {
      for (const Variable& variable : variables) {
        if (attempt_.random.one_in(moved_one_in << (attempt_.number % 4)))
          element(request, variable) = attempt_.random.either_end(variable.range);
      }
      evidence.merge(replay_all(request).evidence);
    }
  }

  // Mostly within the field; but a state, or an operator that mixes positions, reads beyond it.
  void change_one(whg1::Request& request, std::span<const Variable> variables) {
    RandomSource& random = attempt_.random;
    const auto change = [&](std::int64_t& value, Range range) {
      value = random.one_in(2) ? random.either_end(range) : random.near(value, range);
    };
    if (!request.scalars.empty() && random.one_in(8)) {
      const ScalarId id{static_cast<std::uint32_t>(random.below(request.scalars.size()))};
      change(request.scalars[id], graph_.scalars[id]);
    } else if (!variables.empty() && !random.one_in(3)) {
      const Variable& variable = variables[random.below(variables.size())];
      change(element(request, variable), variable.range);
    } else {
      const std::size_t input = random.below(request.inputs.size());
      std::vector<std::int64_t>& data = request.inputs[input].data;
      std::int64_t& value = data[random.below(data.size())];
      change(value, graph_.tensors[data_inputs(graph_)[input]].range);
      if (random.one_in(8)) std::ranges::fill(data, std::int64_t{value});
    }
  }

  // Judged by the evaluator itself, so only where decodes are cheap. True if it gained.
  bool move_locally(whg1::Request& request, std::span<const Variable> variables) {
    const double moves = std::min(attempt_.work / attempt_.geometry.work, most_local_moves);
    if (moves < least_local_moves) return false;
    const std::optional<Number> first = score(probed(request).reached);
    std::optional<Number> best = first;
    for (std::size_t move = 0;
         move < static_cast<std::size_t>(moves) && !at_bound(best) && !attempt_.effort.expired();
         ++move) {
      whg1::Request changed = request;
      change_one(changed, variables);
      if (const std::optional<Number> reached = score(probed(changed).reached); reached >= best) {
        best = reached;
        request = std::move(changed);
      }
    }
    return best > first;
  }

  const Goal& goal_;
  Attempt& attempt_;
  const whg1::Graph& graph_;
};

}  // namespace

Evidence search_extreme(const Goal& goal, Attempt attempt) {
  return ExtremeSearch(goal, attempt).run();
}

}  // namespace wai::bounds
