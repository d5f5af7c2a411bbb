// The receptive field: the window of each tensor that some elements of a later one are computed
// from.
#pragma once

#include <map>

#include "bounds/search/geometry.hpp"
#include "bounds/tight/form.hpp"

namespace wai::bounds {

// The node that computes each tensor; nothing for an input.
using Makers = Table<TensorId, std::optional<NodeId>>;
Makers makers_of(const whg1::Graph& graph);
// The inputs, and then the outputs of each node.
std::vector<TensorId> tensors_in_order(const whg1::Graph& graph);

inline Window whole(whg1::Size size) {
  return {{0, std::int64_t{size.height} - 1}, {0, std::int64_t{size.width} - 1}};
}
inline whg1::Size size_of(const Window& window) {
  return {static_cast<std::uint32_t>(window.rows.length()),
          static_cast<std::uint32_t>(window.columns.length())};
}
// Up to so many positions each way.
inline Window middle_of(const Window& window, std::int64_t positions) {
  const auto middle = [&](Span all) {
    const std::int64_t spare = std::max<std::int64_t>(all.length() - positions, 0);
    return Span{all.first + spare / 2, all.last - (spare + 1) / 2};
  };
  return {middle(window.rows), middle(window.columns)};
}
// In a tensor that holds only this window.
inline std::size_t index_in(const Window& window, const Element& element) {
  return static_cast<std::size_t>(
      (element.channel * window.rows.length() + element.y - window.rows.first) *
          window.columns.length() +
      element.x - window.columns.first);
}

struct Field {
  struct Part {
    TensorId tensor;
    Window window;
    std::vector<Window> reads{};            // of each of its node's value_inputs()
    std::optional<TensorId> last_reader{};  // the last part that is computed from it
  };

  // Each comes after those that it is computed from.
  std::vector<Part> parts;
  std::map<TensorId, std::size_t> places;  // among the parts
  whg1::Cost cost;
  // Whether a border cut the field short.
  bool rows_clipped = false;
  bool columns_clipped = false;
};

// Enough to guide a search: an operator that mixes positions counts as elementwise.
Field field_of(const whg1::Graph& graph, const Makers& makers, const Geometry& geometry,
               TensorId tensor, Window window);

// All that these windows depend on, and what it takes to evaluate each node on whole blocks and
// rows. Nothing if that is more work.
std::optional<Field> exact_field_of(const whg1::Graph& graph, const Makers& makers,
                                    const Geometry& geometry, std::span<const Field::Part> wanted,
                                    double most_work);

// A size that covers a field is worth this much work even when an attempt has less to spend.
constexpr double covering_work = 1.5e9;

// The smallest size, from `index` on, at which no border cuts the field of the tensor's middle
// elements; or, if one always does, at which that field is first at its largest.
Geometries::SizeIndex covering(const whg1::Graph& graph, const Makers& makers,
                               const Geometries& geometries, TensorId tensor,
                               Geometries::SizeIndex index = {});

// How a node that is no convolution maps positions in this decode. One that mixes positions counts
// as elementwise, which is good enough to guide a search.
Move move_in(const whg1::Graph& graph, const whg1::Node& node, const Geometry& geometry);

// The inputs whose values a node reads.
std::span<const TensorId> value_inputs(const whg1::Node& node);

}  // namespace wai::bounds
