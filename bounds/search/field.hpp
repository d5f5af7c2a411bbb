// The receptive field: the window of each tensor that some elements of a later one are computed
// from.
#pragma once

#include "bounds/search/geometry.hpp"
#include "bounds/tight/form.hpp"

namespace wai::bounds {

// The node that computes each tensor; nothing for an input.
using Makers = Table<TensorId, std::optional<NodeId>>;
Makers makers_of(const whg1::Graph& graph);

struct Field {
  struct Part {
    TensorId tensor;
    Window window;
  };

  // Each comes after those that it is computed from, so the tensor asked for is the last.
  std::vector<Part> parts;
  // Whether a border cut the field short.
  bool rows_clipped = false;
  bool columns_clipped = false;
};

Field field_of(const whg1::Graph& graph, const Makers& makers, const Geometry& geometry,
               TensorId tensor, Window window);

// How a node that is no convolution maps positions in this decode. One that mixes positions counts
// as elementwise, which is good enough to guide a search.
Move move_in(const whg1::Graph& graph, const whg1::Node& node, const Geometry& geometry);

// The inputs whose values a node reads.
std::span<const TensorId> value_inputs(const whg1::Node& node);

}  // namespace wai::bounds
