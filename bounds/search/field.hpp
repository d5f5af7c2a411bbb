// The receptive field: the window of each tensor that some elements of a later one are computed
// from.
#pragma once

#include "bounds/search/geometry.hpp"
#include "bounds/tight/form.hpp"

namespace wai::bounds {

// The node that computes each tensor; nothing for an input.
using Makers = Table<TensorId, std::optional<NodeId>>;
Makers makers_of(const whg1::Graph& graph);
// The inputs, and then the outputs of each node.
std::vector<TensorId> tensors_in_order(const whg1::Graph& graph);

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

// A size that covers a field is worth this much work even when an attempt has less to spend.
constexpr double covering_work = 1.5e9;

// The smallest size, from `index` on, at which no border cuts the field of the tensor's middle
// elements.
Geometries::SizeIndex covering(const whg1::Graph& graph, const Makers& makers,
                               const Geometries& geometries, TensorId tensor,
                               Geometries::SizeIndex index = {});

// How a node that is no convolution maps positions in this decode. One that mixes positions counts
// as elementwise, which is good enough to guide a search.
Move move_in(const whg1::Graph& graph, const whg1::Node& node, const Geometry& geometry);

// The inputs whose values a node reads.
std::span<const TensorId> value_inputs(const whg1::Node& node);

}  // namespace wai::bounds
