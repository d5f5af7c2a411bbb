#pragma once

#include "whg1/graph.hpp"
#include "whg1/pieces.hpp"

namespace wai::whg1 {

// This program's limit, not the standard's.
constexpr std::uint32_t most_nodes = 2'000'000;

// Load steps 1-5: the layout and every field's own conditions. Throws a Refusal.
Graph read_graph(const Pieces& file);

}  // namespace wai::whg1
