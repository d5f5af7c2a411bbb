// Where a foreign tensor's elements lie in a tensor of the graph, so that rearranging them takes no
// node.
#pragma once

#include <array>

#include "whg1/origin.hpp"

namespace wai::importer {

using whg1::elements_of;
using whg1::Shape;

// An axis of the graph.
enum class Dim : std::uint8_t { channels, rows, columns };
constexpr std::array<Dim, 3> dims{Dim::channels, Dim::rows, Dim::columns};

// The sizes of a tensor of the graph.
struct Extent {
  std::int64_t channels = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  std::int64_t& operator[](Dim dim) {
    return dim == Dim::channels ? channels : (dim == Dim::rows ? rows : columns);
  }
  std::int64_t elements() const { return channels * rows * columns; }
  std::int64_t of(Dim dim) const { return Extent(*this)[dim]; }
  Extent with(Dim dim, std::int64_t size) const {
    Extent other = *this;
    other[dim] = size;
    return other;
  }
};

// An element's row-major index is a number in mixed radix. Each of its digits has `size` values,
// and moves along one axis of the graph in steps of `step`.
struct Digit {
  Dim dim;
  std::int64_t size;
  std::int64_t step = 1;

  bool operator==(const Digit&) const = default;
};

// The most significant digit first. It covers its tensor exactly, and has no two neighbours that
// one digit could stand for, so that equal layouts compare equal. Reshaping does not change it.
using Layout = std::vector<Digit>;

Layout joined(std::span<const Layout> parts);
// The last axis in the channels, the one before it in the columns, and the others in the rows.
Layout natural_layout(const Shape& shape);
// The same but for this axis, which alone is in the channels.
Layout with_axis_in_channels(const Shape& shape, std::size_t axis);
Extent extent_of(const Layout& layout);
// Each element's index in the graph's tensor.
std::vector<std::size_t> places_of(const Layout& layout);

// The other way, for one element.
std::function<Shape(whg1::GraphIndex)> index_in(const Layout& layout, const Shape& shape);

// Two layouts of one tensor that differ only inside blocks of its rows and columns.
struct Blocks {
  Layout from;  // of one block
  Layout to;
  Extent count{};
};
// The smallest such blocks.
Blocks blocks_between(Layout from, Layout to);

// Each of the following gives nothing where the layout does not allow it.

// The digits of each axis.
std::optional<std::vector<Layout>> by_axis(const Layout& layout, const Shape& shape);

// Axis k of the result is axis order[k].
std::optional<Layout> transposed(const Layout& layout, const Shape& shape,
                                 std::span<const std::size_t> order);

// The axis of the graph that is this axis and no more. One of size 1 takes any that is unused.
std::optional<Dim> dim_of(const Layout& layout, const Shape& shape, std::size_t axis);
// With another size on that axis.
std::optional<Layout> resized(const Layout& layout, const Shape& shape, std::size_t axis,
                              std::int64_t size);

struct Parted {
  Layout kept;
  Layout dropped;
};
// Parts the axes on which `smaller` has the size 1 from the others. No axis of the graph may be in
// both parts.
std::optional<Parted> parted(const Layout& layout, const Shape& shape, const Shape& smaller);

}  // namespace wai::importer
