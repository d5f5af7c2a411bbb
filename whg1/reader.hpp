#pragma once

#include "whg1/cursor.hpp"
#include "whg1/graph.hpp"

namespace wai::whg1 {

// This program's limit, not the standard's.
constexpr std::uint32_t most_nodes = 2'000'000;

constexpr std::string_view parameter_length_field = "the parameter length";

// Load steps 1-5: the layout and every field's own conditions. Throws a Refusal.
Graph read_graph(const Pieces& file, const FieldListener& listener = {});

}  // namespace wai::whg1
