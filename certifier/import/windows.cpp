#include "certifier/import/windows.hpp"

#include "certifier/import/moves.hpp"

namespace wai::importer {
namespace {

constexpr std::array<std::uint8_t, 1> just_one{1};

Weights ones(std::int64_t outputs, std::int64_t depth) {
  return {{{just_one, whg1::Width::i8}}, 0, outputs, depth};
}

// A picture may have its rows in the graph's columns, and then all that goes with it is turned too.
struct Picture {
  TensorId tensor;
  bool is_turned;
  SharedOperator rearranged_by;

  Layout layout(const Shape& shape) const {
    Layout own = natural_layout(shape);
    for (Digit& digit : own) {
      if (is_turned && digit.dim != Dim::channels)
        digit.dim = digit.dim == Dim::rows ? Dim::columns : Dim::rows;
    }
    return own;
  }
  Windows in_graph(const Windows& windows) const {
    return is_turned ? Windows{windows.columns, windows.rows} : windows;
  }
  Weights in_graph(Weights weights) const {
    if (is_turned) std::swap(weights.strides.row, weights.strides.column);
    return weights;
  }
  Value result(TensorId last, const Windows& windows, std::int64_t channels,
               const Output& y) const {
    const Shape shape{1, windows.rows.outputs, windows.columns.outputs, channels};
    return {shape, y.type, y.zero_point, {{last, layout(shape)}}, 1, {}, rearranged_by};
  }
};

Picture picture_of(Builder& graph, const Value& x) {
  x.expect_computed();
  if (x.shape.at(0) > 1) throw Cut{"it reads a batch of several pictures"};
  if (x.layout() != nullptr && *x.layout() != natural_layout(x.shape)) {
    const Picture turned{x.tensor(), true, x.rearranged_by};
    if (*x.layout() == turned.layout(x.shape)) return turned;
  }
  if (!x.rearranged_by) graph.keep_input_layout(x);
  return {arranged(graph, x, natural_layout(x.shape)).tensor(), false, {}};
}

// WHG1 pads both ends alike, so taps of zero make up for the end that has less.
std::int64_t padding_of(const Window& window) { return std::max(window.before, window.after); }
std::int64_t kernel_of(const Window& window) {
  return window.reach() + 2 * padding_of(window) - window.before - window.after;
}
std::int64_t tap_of(const Window& window, std::int64_t i) {
  return padding_of(window) - window.before + i * window.dilation;
}
whg1::Axis axis_of(const Window& window) {
  return {narrow(kernel_of(window)), narrow(window.stride), narrow(padding_of(window))};
}

// Fills the node's weights. `copy` is given a function that takes the index of one there, and in
// `weights`.
whg1::IntArray copied(Builder& graph, const Weights& weights, Shape factors, const auto& copy) {
  const bool are_as_stored = !weights.values.is_unsigned && weights.zero_point == 0;
  const whg1::Width width = are_as_stored ? weights.values.array.width() : whg1::Width::i16;
  factors.push_back(static_cast<std::int64_t>(size_of(width)));
  const std::span<std::uint8_t> bytes = graph.allocate(factors);
  with_type(width, [&]<class T>(T) {
    copy([&](std::int64_t to, std::int64_t from) {
      const auto weight =
          static_cast<T>(weights.values[static_cast<std::size_t>(from)] - weights.zero_point);
      std::memcpy(&bytes[static_cast<std::size_t>(to) * sizeof(T)], &weight, sizeof(T));
    });
  });
  return {bytes, width};
}

template <whg1::Convolution Op>
Op convolution_of(Builder& graph, const Weights& weights, const Windows& windows) {
  const std::int64_t height = kernel_of(windows.rows);
  const std::int64_t width = kernel_of(windows.columns);
  const Weights::Strides& strides = weights.strides;
  constexpr bool is_conv = std::same_as<Op, whg1::Conv>;
  Op op{.out_channels = narrow(weights.outputs),
        .rows = axis_of(windows.rows),
        .columns = axis_of(windows.columns)};
  // Most of a network's weights are in kernels of one tap, which need no copy.
  if (is_conv && height == 1 && width == 1 && strides.input == 1 &&
      strides.output == weights.depth && !weights.values.is_unsigned && weights.zero_point == 0) {
    op.weights = weights.values.array;
    graph.spend(static_cast<std::int64_t>(op.weights.size()));
    return op;
  }
  op.weights =
      copied(graph, weights, {weights.outputs, weights.depth, height, width}, [&](const auto& put) {
        for (std::int64_t o = 0; o < weights.outputs; ++o) {
          for (std::int64_t y = 0; y < windows.rows.taps; ++y) {
            for (std::int64_t x = 0; x < windows.columns.taps; ++x) {
              const std::int64_t tap = tap_of(windows.rows, y) * width + tap_of(windows.columns, x);
              const std::int64_t from = o * strides.output + y * strides.row + x * strides.column;
              for (std::int64_t i = 0; i < weights.depth; ++i) {
                const std::int64_t plane =
                    is_conv ? o * weights.depth + i : i * weights.outputs + o;
                put(plane * height * width + tap, from + i * strides.input);
              }
            }
          }
        }
      });
  return op;
}

TensorId add_sum(Builder& graph, TensorId x, whg1::Convolution auto op, Extent extent,
                 const Requantisation& result, whg1::Origin origin) {
  op.requant = requant_of(graph, result.scales, result.rounding);
  if (result.bias) {
    op.requant.bias_kind = whg1::BiasKind::pre;
    op.requant.biases = *result.bias;
  }
  const Output& y = result.y;
  origin.zero_point = y.zero_point;
  const TensorId sum = graph.add(op, {x}, extent, std::move(origin));
  if (y.limits != any_int64) graph.saturate(sum, y.limits_less_zero_point());
  return sum;
}

TensorId add_conv(Builder& graph, TensorId x, const Weights& weights, const Windows& windows,
                  const Requantisation& result, whg1::Origin origin) {
  auto op = convolution_of<whg1::Conv>(graph, weights, windows);
  op.groups = narrow(graph.extent(x).channels / weights.depth);
  return add_sum(graph, x, op, {weights.outputs, windows.rows.outputs, windows.columns.outputs},
                 result, std::move(origin));
}

// `shape` is that of the picture that it reads.
whg1::SumShape shape_of_sum(const Shape& shape, const Weights& weights, const Windows& windows) {
  const auto& [rows, columns] = windows;
  return {{narrow(rows.reach()), narrow(rows.stride)},
          {narrow(columns.reach()), narrow(columns.stride)},
          {narrow(shape[1]), narrow(shape[2])},
          {narrow(rows.outputs), narrow(columns.outputs)},
          std::max(shape[3], weights.outputs),
          elements_of({weights.depth, rows.taps, columns.taps})};
}

whg1::ForeignSum form_of(whg1::ForeignSum::Kind kind, const Value& x,
                         const Requantisation& result) {
  const bool has_32_bit_bias = result.bias && result.bias->width() == whg1::Width::i32;
  return {kind, x.type, has_32_bit_bias, result.is_wide};
}

whg1::Origin origin_in(const Picture& picture, const Shape& x, const Weights& weights,
                       const Windows& windows, std::optional<whg1::ForeignSum> form) {
  const Shape y{1, windows.rows.outputs, windows.columns.outputs, weights.outputs};
  return {.duty = form ? Duty::kernel : Duty::average,
          .shape = shape_of_sum(x, weights, windows),
          .sum = form,
          .input_index = index_in(picture.layout(x), x),
          .output_index = index_in(picture.layout(y), y)};
}

// `summed` are the windows of the node, which may lack taps that are always zero.
Value pool(Builder& graph, const Value& x, const Windows& windows, const Windows& summed,
           const Requantisation& result) {
  const Picture picture = picture_of(graph, x);
  const Weights weights = ones(x.shape.at(3), 1);
  const TensorId sum = add_conv(graph, picture.tensor, weights, picture.in_graph(summed), result,
                                origin_in(picture, x.shape, weights, windows, {}));
  return picture.result(sum, windows, x.shape[3], result.y);
}

// Without the taps that lie outside the picture in every window.
Windows trimmed(Windows windows, const Shape& picture) {
  for (const auto& [window, size] :
       {std::pair(&windows.rows, picture[1]), {&windows.columns, picture[2]}}) {
    const std::int64_t first =
        std::max<std::int64_t>(window->before - (window->outputs - 1) * window->stride, 0);
    const std::int64_t last = std::max<std::int64_t>(window->taps - window->before - size, 0);
    window->taps -= first + last;
    window->before -= first;
    window->after -= last;
  }
  return windows;
}

// One window over all of the dropped axes.
Windows windows_over(const Parted& parts) {
  const Extent kept = extent_of(parts.kept);
  const Extent dropped = extent_of(parts.dropped);
  return {{.taps = dropped.rows, .outputs = kept.rows},
          {.taps = dropped.columns, .outputs = kept.columns}};
}

std::int64_t taps_inside_each(const Window& window, std::int64_t size) {
  const auto inside = [&](std::int64_t output) { return taps_inside(window, size, output); };
  // The count rises, stays and falls, so it is constant if the ends and the second window agree.
  for (const std::int64_t output :
       {std::min<std::int64_t>(1, window.outputs - 1), window.outputs - 1}) {
    if (inside(output) != inside(0))
      throw Cut{"its windows differ in how many taps lie inside the picture"};
  }
  return inside(0);
}

// A little more than 1 / count: enough to take a tie away from zero, and too little to move a sum
// of that magnitude past any other. A shift of at most 31 means the same in the `double` rounding.
Scale reciprocal_of(std::int64_t count, std::int64_t magnitude) {
  for (std::int64_t shift = 1;; ++shift) {
    const Int128 power = Int128{1} << shift;
    const Int128 multiplier = power / count + 1;
    if (2 * Int128{magnitude} * (multiplier * count - power) <= power)
      return {static_cast<std::int64_t>(multiplier), shift};
  }
}

// Of values from 0 to `most`, so that padding never wins. Each step doubles the taps covered.
TensorId greatest_along(Builder& graph, TensorId x, Dim dim, const Window& window,
                        std::int64_t most) {
  x = take(graph, x, dim, {-window.before, (window.outputs - 1) * window.stride + window.taps});
  for (std::int64_t covered = 1; covered < window.taps;) {
    const std::int64_t gap = std::min(covered, window.taps - covered);
    const Extent extent = graph.extent(x).with(dim, graph.extent(x).of(dim) - gap);
    const TensorId near = take(graph, x, dim, {0, extent.of(dim)});
    const TensorId far = take(graph, x, dim, {gap, extent.of(dim)});
    const TensorId excess = graph.add(whg1::Add{}, {far, graph.affine(near, -1)}, extent);
    x = graph.add(whg1::Add{}, {near, excess}, extent);
    for (const TensorId tensor : {excess, x}) graph.saturate(tensor, {0, most});
    covered += gap;
  }
  return take(graph, x, dim, {0, window.outputs, window.stride});
}

}  // namespace

Window padded_evenly(Window window, std::int64_t size) {
  const std::int64_t total =
      std::max<std::int64_t>((window.outputs - 1) * window.stride + window.reach() - size, 0);
  window.before = total / 2;
  window.after = total - window.before;
  return window;
}

std::int64_t taps_inside(const Window& window, std::int64_t size, std::int64_t output) {
  const std::int64_t first = output * window.stride - window.before;
  return std::min(first + window.taps, size) - std::max<std::int64_t>(first, 0);
}

Value convolve(Builder& graph, const Value& x, const Weights& weights, Windows windows,
               whg1::ForeignSum::Kind kind, const Requantisation& result) {
  const Picture picture = picture_of(graph, x);
  const TensorId sum =
      add_conv(graph, picture.tensor, picture.in_graph(weights), picture.in_graph(windows), result,
               origin_in(picture, x.shape, weights, windows, form_of(kind, x, result)));
  return picture.result(sum, windows, weights.outputs, result.y);
}

Value convolve_transposed(Builder& graph, const Value& x, const Weights& weights, Windows windows,
                          const Requantisation& result) {
  const Picture picture = picture_of(graph, x);
  const auto [rows, columns] = picture.in_graph(windows);
  auto op = convolution_of<whg1::ConvTranspose>(graph, picture.in_graph(weights), {rows, columns});
  const auto beyond_last_tap = [](const Window& window, std::int64_t size) {
    return narrow(window.outputs + window.before + window.after - (size - 1) * window.stride -
                  window.reach());
  };
  op.rows.output_pad = beyond_last_tap(rows, graph.extent(picture.tensor).rows);
  op.columns.output_pad = beyond_last_tap(columns, graph.extent(picture.tensor).columns);
  const TensorId sum =
      add_sum(graph, picture.tensor, op, {weights.outputs, rows.outputs, columns.outputs}, result,
              origin_in(picture, x.shape, weights, windows,
                        form_of(whg1::ForeignSum::Kind::convolution, x, result)));
  return picture.result(sum, windows, weights.outputs, result.y);
}

Value fully_connect(Builder& graph, Value x, const Weights& weights, const Shape& shape,
                    const Requantisation& result) {
  x.expect_computed();
  const std::int64_t rows = elements_of(x.shape) / weights.depth;
  const Shape matrix{rows, weights.depth};
  // A row must be all of the channels, and may be all of the graph's rows or columns too.
  const auto row_in = [&](const Value& value) {
    const auto parts =
        value.layout() != nullptr ? parted(*value.layout(), matrix, {rows, 1}) : std::nullopt;
    return parts && extent_of(parts->kept).channels == 1 ? parts : std::nullopt;
  };
  std::vector<std::size_t> places;
  const bool is_in_parts = rows == 1 && x.layout() == nullptr;
  if (is_in_parts) {
    places = x.places();
    x.parts = {{flatten(graph, x), natural_layout(matrix)}};
  }
  if (!row_in(x)) {
    // A row that lies in the columns gets to the channels sooner if the others go to the graph's
    // rows.
    const bool is_turned =
        graph.placing.is_free && x.layout() != nullptr && x.layout()->back().dim == Dim::columns;
    x = arranged(graph, x, natural_layout(is_turned ? Shape{rows, 1, weights.depth} : matrix));
  }
  const Parted parts = row_in(x).value();
  if (places.empty()) places = places_of(parts.dropped);

  // The node's kernel is the row, with the weights in the graph's order.
  const Windows windows = windows_over(parts);
  whg1::Conv op{.out_channels = narrow(weights.outputs),
                .rows = axis_of(windows.rows),
                .columns = axis_of(windows.columns)};
  op.weights = std::ranges::is_sorted(places)
                   ? convolution_of<whg1::Conv>(graph, weights, {}).weights
                   : copied(graph, weights, {weights.outputs, weights.depth}, [&](const auto& put) {
                       for (std::int64_t o = 0; o < weights.outputs; ++o) {
                         for (std::int64_t i = 0; i < weights.depth; ++i) {
                           put(o * weights.depth +
                                   static_cast<std::int64_t>(places[static_cast<std::size_t>(i)]),
                               o * weights.strides.output + i * weights.strides.input);
                         }
                       }
                     });
  const Layout layout = joined(std::array{parts.kept, Layout{{Dim::channels, weights.outputs}}});
  const TensorId sum =
      add_sum(graph, x.tensor(), op,
              {weights.outputs, windows.rows.outputs, windows.columns.outputs}, result,
              {.duty = Duty::kernel,
               .shape = shape_of_sum({1, 1, 1, weights.depth}, weights, {}),
               .sum = form_of(whg1::ForeignSum::Kind::matrix, x, result),
               .input_index = is_in_parts ? nullptr : index_in(*x.layout(), x.shape),
               .output_index = index_in(layout, shape)});
  return {shape,
          result.y.type,
          result.y.zero_point,
          {{sum, layout}},
          1,
          {},
          rows == 1 ? nullptr : x.rearranged_by};
}

Value sum_windows(Builder& graph, const Value& x, Windows windows, const Requantisation& result) {
  return pool(graph, x, windows, windows, result);
}

Value sum_to(Builder& graph, Value x, const Shape& shape, const Requantisation& result) {
  x.expect_computed();
  if (x.layout() == nullptr || !parted(*x.layout(), x.shape, shape))
    x = arranged(graph, x, natural_layout(x.shape));
  const std::optional<Parted> parts = parted(*x.layout(), x.shape, shape);
  if (!parts) throw Cut{"it reads a batch of several pictures"};
  // It has no kernel of its own, so only its terms and its channels can pass a limit.
  const whg1::SumShape limited{.channels = x.shape.empty() ? 1 : x.shape.back(),
                               .terms = extent_of(parts->dropped).elements()};
  const TensorId sum = add_conv(
      graph, x.tensor(), ones(extent_of(parts->kept).channels, extent_of(parts->dropped).channels),
      windows_over(*parts), result,
      {.duty = Duty::kernel,
       .shape = limited,
       .input_index = index_in(*x.layout(), x.shape),
       .output_index = index_in(parts->kept, shape)});
  return {shape, result.y.type, result.y.zero_point, {{sum, parts->kept}}, 1, {}, x.rearranged_by};
}

Value average_pool(Builder& graph, const Value& x, Windows windows, Range limits) {
  const std::int64_t count = taps_inside_each(windows.rows, x.shape.at(1)) *
                             taps_inside_each(windows.columns, x.shape.at(2));

  const Requantisation result{{reciprocal_of(count, count * std::max(-x.type.lo, x.type.hi))},
                              whg1::Rounding::half_up,
                              {x.type, 0, limits}};
  return pool(graph, graph.offset_by(x, 0), windows, trimmed(windows, x.shape), result);
}

Value max_pool(Builder& graph, const Value& x, Windows windows, Range limits) {
  const std::int64_t least = x.type.lo;
  const Picture picture = picture_of(graph, graph.offset_by(x, least));
  const auto [rows, columns] = picture.in_graph(trimmed(windows, x.shape));
  TensorId greatest = greatest_along(graph, picture.tensor, Dim::rows, rows, x.type.hi - least);
  greatest = greatest_along(graph, greatest, Dim::columns, columns, x.type.hi - least);
  if (limits != x.type)
    greatest = graph.add(whg1::Clamp{{limits.lo - least, limits.hi - least}}, {greatest},
                         graph.extent(greatest));
  return picture.result(greatest, windows, x.shape.at(3), {x.type, least, limits});
}

}  // namespace wai::importer
