// Where the operators that only move elements take each one from, on a grid with no borders.
#pragma once

#include "whg1/graph.hpp"

namespace wai::bounds {

struct Element {
  std::uint32_t channel = 0;
  std::int64_t y = 0;
  std::int64_t x = 0;
};

struct Source {
  TensorId tensor;
  Element element;
};

constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}

// A move's effect on positions: input position = output position * up / down + offset.
struct Move {
  std::int64_t up = 1;
  std::int64_t down = 1;
  std::int64_t top = 0;
  std::int64_t left = 0;
};

// Nothing unless the node moves elements in a way that no size and no scalar changes.
std::optional<Move> move_of(const whg1::Graph& graph, const whg1::Node& node);

// For a node that move_of() accepts.
Source source_of(const whg1::Graph& graph, const whg1::Node& node, const Move& move,
                 TensorId output, Element element);

}  // namespace wai::bounds
