#include "certifier/import/layout.hpp"

#include <algorithm>
#include <numeric>

namespace wai::importer {
namespace {

// The most significant digit on that axis of the graph, and how many elements it and the digits
// after it span.
std::pair<Digit*, std::int64_t> top_digit(Layout& layout, Dim dim) {
  const std::int64_t size = extent_of(layout).of(dim);
  std::int64_t span = extent_of(layout).elements();
  for (Digit& digit : layout) {
    if (digit.dim == dim && digit.size * digit.step == size) return {&digit, span};
    span /= digit.size;
  }
  return {nullptr, 0};
}

// False if the two have no top digit in common there.
bool divide_further(Blocks& blocks, Dim dim) {
  const auto [from, span] = top_digit(blocks.from, dim);
  const auto [to, other_span] = top_digit(blocks.to, dim);
  if (from == nullptr || span != other_span) return false;
  const std::int64_t common = std::gcd(from->size, to->size);
  from->size /= common;
  to->size /= common;
  blocks = {joined({&blocks.from, 1}), joined({&blocks.to, 1}),
            blocks.count.with(dim, blocks.count.of(dim) * common)};
  return common > 1;
}

}  // namespace

Layout joined(std::span<const Layout> parts) {
  Layout all;
  for (const Layout& part : parts) {
    for (Digit digit : part) {
      if (digit.size == 1) continue;
      if (!all.empty() && all.back().dim == digit.dim &&
          all.back().step == digit.step * digit.size) {
        digit.size *= all.back().size;
        all.pop_back();
      }
      all.push_back(digit);
    }
  }
  return all;
}

Layout natural_layout(const Shape& shape) {
  Extent extent;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::size_t from_end = shape.size() - axis;
    extent[from_end == 1 ? Dim::channels : (from_end == 2 ? Dim::columns : Dim::rows)] *=
        shape[axis];
  }
  return joined(std::array{Layout{
      {Dim::rows, extent.rows}, {Dim::columns, extent.columns}, {Dim::channels, extent.channels}}});
}

Layout with_axis_in_channels(const Shape& shape, std::size_t axis) {
  const auto offset = static_cast<std::ptrdiff_t>(axis);
  Shape moved = shape;
  std::rotate(moved.begin() + offset, moved.begin() + offset + 1, moved.end());
  std::vector<Layout> axes = by_axis(natural_layout(moved), moved).value();
  std::rotate(axes.begin() + offset, axes.end() - 1, axes.end());
  return joined(axes);
}

Extent extent_of(const Layout& layout) {
  Extent extent;
  for (const Digit& digit : layout) extent[digit.dim] *= digit.size;
  return extent;
}

std::vector<std::size_t> places_of(const Layout& layout) {
  const Extent extent = extent_of(layout);
  const Extent strides{extent.rows * extent.columns, extent.columns, 1};
  std::vector<std::size_t> places{0};
  for (const Digit& digit : layout) {
    std::vector<std::size_t> finer;
    finer.reserve(places.size() * static_cast<std::size_t>(digit.size));
    for (const std::size_t place : places) {
      for (std::int64_t i = 0; i < digit.size; ++i)
        finer.push_back(place + static_cast<std::size_t>(i * digit.step * strides.of(digit.dim)));
    }
    places = std::move(finer);
  }
  return places;
}

std::function<Shape(whg1::GraphIndex)> index_in(const Layout& layout, const Shape& shape) {
  return [layout, shape](whg1::GraphIndex index) {
    std::int64_t position = 0;
    for (const Digit& digit : layout)
      position = position * digit.size +
                 index.at(static_cast<std::size_t>(digit.dim)) / digit.step % digit.size;
    return whg1::index_at(position, shape);
  };
}

Blocks blocks_between(Layout from, Layout to) {
  Blocks blocks{std::move(from), std::move(to)};
  while (divide_further(blocks, Dim::rows) || divide_further(blocks, Dim::columns)) {
  }
  return blocks;
}

std::optional<std::vector<Layout>> by_axis(const Layout& layout, const Shape& shape) {
  std::vector<Layout> axes;
  Layout left(layout.rbegin(), layout.rend());
  for (std::int64_t size : shape) {
    Layout& own = axes.emplace_back();
    while (size > 1) {
      Digit& next = left.at(left.size() - 1);
      const std::int64_t taken = std::min(size, next.size);
      if (size % taken != 0 || next.size % taken != 0) return std::nullopt;
      size /= taken;
      next.size /= taken;
      own.push_back({next.dim, taken, next.step * next.size});
      if (next.size == 1) left.pop_back();
    }
  }
  return axes;
}

std::optional<Layout> transposed(const Layout& layout, const Shape& shape,
                                 std::span<const std::size_t> order) {
  const auto axes = by_axis(layout, shape);
  if (!axes) return std::nullopt;
  std::vector<Layout> moved;
  for (const std::size_t axis : order) moved.push_back(axes->at(axis));
  return joined(moved);
}

std::optional<Dim> dim_of(const Layout& layout, const Shape& shape, std::size_t axis) {
  const auto axes = by_axis(layout, shape);
  if (!axes) return std::nullopt;
  // Among unused ones, that of the natural layout comes first.
  std::array preferred{Dim::rows, Dim::columns, Dim::channels};
  if (shape.size() - axis == 2) std::swap(preferred[0], preferred[1]);
  if (shape.size() - axis == 1) std::swap(preferred[0], preferred[2]);
  for (const Dim dim : preferred) {
    const Layout alone = joined(std::array{Layout{{dim, extent_of(layout).of(dim)}}});
    if (axes->at(axis) == alone) return dim;
  }
  return std::nullopt;
}

std::optional<Layout> resized(const Layout& layout, const Shape& shape, std::size_t axis,
                              std::int64_t size) {
  const std::optional<Dim> dim = dim_of(layout, shape, axis);
  if (!dim) return std::nullopt;
  std::vector<Layout> axes = by_axis(layout, shape).value();
  axes[axis] = {{*dim, size}};
  return joined(axes);
}

std::optional<Parted> parted(const Layout& layout, const Shape& shape, const Shape& smaller) {
  if (elements_of(smaller) == 1) return Parted{{}, layout};
  const auto axes = by_axis(layout, shape);
  if (!axes) return std::nullopt;
  std::vector<Layout> kept;
  std::vector<Layout> dropped;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    (smaller.at(axis) == 1 ? dropped : kept).push_back((*axes)[axis]);
  const Parted parts{joined(kept), joined(dropped)};
  const auto is_in_both = [&](Dim dim) {
    return extent_of(parts.kept).of(dim) > 1 && extent_of(parts.dropped).of(dim) > 1;
  };
  return std::ranges::any_of(dims, is_in_both) ? std::nullopt : std::optional(parts);
}

}  // namespace wai::importer
