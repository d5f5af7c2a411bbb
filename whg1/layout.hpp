// Where the fixed-size records of a WHG1 file lie (§10).
#pragma once

#include "whg1/graph.hpp"

namespace wai::whg1::layout {

constexpr std::string_view magic = "WHG1";
constexpr std::size_t header_size = 32;
constexpr std::size_t scalar_size = 16;
constexpr std::size_t input_size = 32;
constexpr std::size_t output_size = 4;
constexpr std::size_t tensor_size = 24;
constexpr std::size_t least_node_size = 12;

inline std::size_t input_offset(const Graph& graph, std::size_t position) {
  return header_size + scalar_size * graph.scalars.size() + input_size * position;
}

inline std::size_t tensor_offset(const Graph& graph, TensorId tensor) {
  return input_offset(graph, graph.inputs.size()) + output_size * graph.outputs.size() +
         tensor_size * tensor.value;
}

}  // namespace wai::whg1::layout
