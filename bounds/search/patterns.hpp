// Inputs that need no knowledge of the weights.
#pragma once

#include "bounds/search/trial.hpp"

namespace wai::bounds {

// The likeliest to show something come first.
enum class Pattern : std::uint8_t {
  uniform,
  random_ends,
  greatest,
  least,
  zero,
  small,
  middle,
  ends_by_input,
  ends_by_channel,
  alternating,
  one_greatest,
  one_least,
  one_end,
};
constexpr std::size_t pattern_count = static_cast<std::size_t>(Pattern::one_end) + 1;

// It has the geometry's scalars.
whg1::Request request_of(const whg1::Graph& graph, const Geometry& geometry, Pattern pattern,
                         RandomSource& random);

// Once, or for a graph with a state as often as `most_work` allows, to let it build up. A field is
// of the first decode.
std::size_t repeats_within(const whg1::Graph& graph, const Geometry& geometry, double most_work);

// For a request that a check refuses. A graph may declare far more than its checks let through, so
// this halves each element's distance from zero as few times as it takes, if any number will do.
std::optional<whg1::Request> shrunk_until(
    const whg1::Graph& graph, const whg1::Request& refused,
    const std::function<bool(const whg1::Request&)>& is_accepted);

}  // namespace wai::bounds
