#include "certifier/import/routes.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace wai::importer {
namespace {

constexpr std::size_t most_states = 30'000;
// A transfer's weights grow with the square of its digit.
constexpr std::int64_t largest_whole_digit = 1024;

// For each axis of the graph, its digits from the most significant on. Each is named by its place
// value in the row-major index.
using Stacks = std::array<std::vector<std::int64_t>, 3>;

// The place values at which either layout starts a digit, and the number of elements.
std::set<std::int64_t> place_values(const Layout& from, const Layout& to) {
  std::set<std::int64_t> places{1};
  for (const Layout* layout : {&from, &to}) {
    for (std::int64_t place = 1; const Digit& digit : *layout | std::views::reverse)
      places.insert(place *= digit.size);
  }
  for (auto place = places.begin(); std::next(place) != places.end(); ++place) {
    const std::int64_t size = *std::next(place) / *place;
    std::int64_t factor = 1;
    for (std::int64_t k = 2; size > largest_whole_digit && k * k <= size; ++k)
      factor = size % k == 0 ? k : factor;
    places.insert(*place * factor);
  }
  return places;
}

Stacks stacks_of(const Layout& layout, const std::set<std::int64_t>& places) {
  std::array<std::map<std::int64_t, std::int64_t, std::greater<>>, 3> by_step;
  for (std::int64_t first = 1; const Digit& digit : layout | std::views::reverse) {
    for (auto place = places.find(first); *place < first * digit.size; ++place)
      by_step.at(static_cast<std::size_t>(digit.dim)).emplace(*place / first * digit.step, *place);
    first *= digit.size;
  }
  Stacks stacks;
  for (std::size_t k = 0; k < stacks.size(); ++k)
    std::ranges::copy(by_step.at(k) | std::views::values, std::back_inserter(stacks.at(k)));
  return stacks;
}

}  // namespace

// Dijkstra's search.
std::optional<Route> route_between(
    const Layout& from, const Layout& to, std::int64_t most,
    const std::function<std::int64_t(Extent, const Transfer&)>& cost_of) {
  const std::set<std::int64_t> places = place_values(from, to);
  if (std::ranges::adjacent_find(places, [](auto low, auto high) { return high % low != 0; }) !=
      places.end())
    return std::nullopt;
  const auto size_of = [&](std::int64_t place) { return *places.upper_bound(place) / place; };
  const auto stack_of = [](Stacks& stacks, Dim dim) -> auto& {
    return stacks.at(static_cast<std::size_t>(dim));
  };

  const Stacks goal = stacks_of(to, places);
  std::set<Stacks> seen;
  std::multimap<std::int64_t, std::pair<Stacks, std::vector<Transfer>>> waiting{
      {0, {stacks_of(from, places), {}}}};
  while (!waiting.empty() && seen.size() < most_states) {
    const auto next = waiting.extract(waiting.begin());
    auto& [stacks, transfers] = next.mapped();
    if (stacks == goal) return Route{std::move(transfers), next.key()};
    if (!seen.insert(stacks).second) continue;
    Extent extent;
    for (const Dim dim : dims) {
      for (const std::int64_t place : stack_of(stacks, dim)) extent[dim] *= size_of(place);
    }
    for (const auto& [source, target] : {std::pair(Dim::rows, Dim::channels),
                                         {Dim::columns, Dim::channels},
                                         {Dim::channels, Dim::rows},
                                         {Dim::channels, Dim::columns}}) {
      if (stack_of(stacks, source).empty()) continue;
      const Transfer transfer{source, target, size_of(stack_of(stacks, source).back())};
      const std::int64_t cost = next.key() + cost_of(extent, transfer);
      if (cost > most) continue;
      auto& [after, so_far] = waiting.emplace(cost, next.mapped())->second;
      stack_of(after, target).push_back(stack_of(after, source).back());
      stack_of(after, source).pop_back();
      so_far.push_back(transfer);
    }
  }
  return std::nullopt;
}

}  // namespace wai::importer
