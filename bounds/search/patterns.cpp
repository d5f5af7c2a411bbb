#include "bounds/search/patterns.hpp"

#include <numeric>

#include "bounds/interval.hpp"

namespace wai::bounds {
namespace {

constexpr double most_repeats = 4096;

void fill(whg1::Tensor& tensor, Range range, Pattern pattern, RandomSource& random) {
  const std::int64_t zero = nearest(0, range);
  const std::size_t odd_one = random.below(tensor.data.size());
  std::int64_t end = random.either_end(range);
  const auto element = [&](std::size_t i) {
    switch (pattern) {
      case Pattern::uniform:
        return random.within(range);
      case Pattern::random_ends:
        return random.either_end(range);
      case Pattern::greatest:
        return range.hi;
      case Pattern::least:
        return range.lo;
      case Pattern::zero:
        return zero;
      case Pattern::small:
        return random.near(zero, range);
      case Pattern::middle:
        return std::midpoint(range.lo, range.hi);
      case Pattern::ends_by_input:
        return end;
      case Pattern::ends_by_channel:
        return end = i % tensor.plane() == 0 ? random.either_end(range) : end;
      case Pattern::alternating:
        return (i / tensor.plane() + i % tensor.plane() + odd_one) % 2 == 0 ? range.hi : range.lo;
      case Pattern::one_greatest:
        return i == odd_one ? range.hi : range.lo;
      case Pattern::one_least:
        return i == odd_one ? range.lo : range.hi;
      case Pattern::one_end:
        return i == odd_one ? end : zero;
    }
    return zero;
  };
  for (std::size_t i = 0; i < tensor.data.size(); ++i) tensor.data[i] = element(i);
}

}  // namespace

whg1::Request request_of(const whg1::Graph& graph, const Geometry& geometry, Pattern pattern,
                         RandomSource& random) {
  whg1::Request request{.scalars = geometry.scalars};
  for (const TensorId id : data_inputs(graph)) {
    whg1::Tensor tensor{graph.tensors[id].channels, size_of(geometry.window_of(id))};
    tensor.data.resize(tensor.channels * tensor.plane());
    fill(tensor, graph.tensors[id].range, pattern, random);
    request.inputs.push_back(std::move(tensor));
  }
  return request;
}

std::optional<whg1::Request> shrunk_until(
    const whg1::Graph& graph, const whg1::Request& refused,
    const std::function<bool(const whg1::Request&)>& is_accepted) {
  const std::vector<TensorId> tensors = data_inputs(graph);
  std::uint32_t enough = 0;
  for (const TensorId id : tensors)
    enough = std::max(enough, Interval::of(graph.tensors[id].range).bits().value + 1);
  std::optional<whg1::Request> accepted;
  for (std::uint32_t too_few = 0; too_few + 1 < enough;) {
    const std::uint32_t halvings = std::midpoint(too_few, enough);
    whg1::Request request = refused;
    for (std::size_t k = 0; k < tensors.size(); ++k) {
      const std::int64_t zero = nearest(0, graph.tensors[tensors[k]].range);
      for (std::int64_t& value : request.inputs[k].data)
        value = zero + static_cast<std::int64_t>((Int128{value} - zero) / (Int128{1} << halvings));
    }
    const bool passes = is_accepted(request);
    (passes ? enough : too_few) = halvings;
    if (passes) accepted = std::move(request);
  }
  return accepted;
}

std::size_t repeats_within(const whg1::Graph& graph, const Geometry& geometry, double most_work) {
  if (geometry.field || data_inputs(graph).size() == graph.inputs.size()) return 1;
  return static_cast<std::size_t>(std::clamp(most_work / geometry.work, 2.0, most_repeats));
}

}  // namespace wai::bounds
