// whg1/ says what a graph is. graph.hpp and operators.hpp are its form in memory, and load_graph()
// below is the only way to a valid one: it reads the bytes, checks the graph's rules and plans the
// sizes. writer.hpp goes the other way, and eval/ computes a graph's outputs. Start here.
#pragma once

#include "whg1/graph_rules.hpp"
#include "whg1/plan.hpp"
#include "whg1/reader.hpp"

namespace wai::whg1 {

// A graph that has passed load steps 1-7.
struct LoadedGraph {
  Graph graph;
  Plan plan;
};

// The one way from bytes to a valid graph. The result views `file`. Throws a Refusal.
inline LoadedGraph load_graph(const Pieces& file) {
  Graph graph = read_graph(file);
  check_graph_rules(graph);
  Plan plan = plan_at_load(graph);
  return {std::move(graph), std::move(plan)};
}

}  // namespace wai::whg1
