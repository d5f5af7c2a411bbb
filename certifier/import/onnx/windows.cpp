// The windows of a convolution or a pool, and the pools.

#include "certifier/import/constants.hpp"
#include "certifier/import/moves.hpp"
#include "certifier/import/onnx/operators.hpp"

namespace wai::onnx {
namespace {

using importer::Window;
using importer::Windows;

void expect_picture(std::size_t rank) {
  require(rank >= 3, "its input has {} axes; it needs at least 3", rank);
  if (rank > 4) throw Cut{"it has more than two spatial axes"};
}

Window window_over(const Operation& op, std::int64_t size, Window window) {
  const std::string_view padding = op.text("auto_pad", "NOTSET");
  if (padding == "SAME_UPPER" || padding == "SAME_LOWER") {
    window.outputs = (size - 1) / window.stride + 1;
    window = padded_evenly(window, size);
    if (padding == "SAME_LOWER") std::swap(window.before, window.after);
    return window;
  }
  const std::int64_t room = size + window.before + window.after - window.reach();
  const bool rounds_up = op.integer("ceil_mode", 0) != 0;
  const std::int64_t reached = room + (rounds_up ? window.stride - 1 : 0);
  require(reached >= 0, "its kernel reaches over {} positions, and its padded input has only {}",
          window.reach(), room + window.reach());
  window.outputs = reached / window.stride + 1;
  if (rounds_up && (window.outputs - 1) * window.stride >= size + window.before) --window.outputs;
  return window;
}

// A view of the same tensor, for which no operator of the model is to blame.
Value viewed(Builder& graph, const Value& x, const std::vector<std::size_t>& order) {
  Value view = transpose(graph, x, order);
  view.rearranged_by = x.rearranged_by;
  return view;
}

Windows pool_windows(const Operation& op, const Shape& x) {
  expect_picture(x.size());
  require(op.has("kernel_shape"), "it has no kernel_shape");
  const Windows windows =
      windows_over(op, x, windows_of(op, sizes_of(op, "kernel_shape", x.size() - 2, 1)));
  expect_no_dilation(windows);
  for (const Window& window : {windows.rows, windows.columns}) {
    if (std::max(window.before, window.after) >= window.taps &&
        (op.node.is({"MaxPool"}) || op.integer("count_include_pad", 0) == 0))
      throw Cut{"a pad is as wide as its kernel"};
  }
  return windows;
}

// How many elements each output averages: one count for all, or the product of its row's and its
// column's.
struct Counts {
  Numbers of_rows;
  Numbers of_columns{1};
};

Numbers taps_inside_each(Builder& graph, const Window& window, std::int64_t size) {
  Numbers counts = listed(graph, {0, window.outputs});
  for (std::int64_t& one : counts) one = taps_inside(window, size, one);
  return counts;
}

// 1 where the count is this one, and 0 elsewhere. `places` are those of one channel.
TensorId mask_of(Builder& graph, TensorId sums, std::span<const std::size_t> places,
                 const Counts& counts, std::int64_t count) {
  const std::span<std::uint8_t> mask = graph.allocate({std::ssize(places)});
  const std::size_t columns = counts.of_columns.size();
  for (std::size_t i = 0; i < places.size(); ++i)
    mask[places[i]] = counts.of_rows[i / columns] * counts.of_columns[i % columns] == count ? 1 : 0;
  return constant_tensor(graph, graph.extent(sums).with(importer::Dim::channels, 1),
                         {mask, whg1::Width::i8}, sums);
}

// Each count scales the sums under its own mask.
Value averaged(Builder& graph, const Value& sums, const Counts& counts,
               const std::function<double(std::int64_t count)>& ratio, const Output& y) {
  std::set<std::int64_t> distinct;
  for (const std::int64_t rows : std::set(counts.of_rows.begin(), counts.of_rows.end())) {
    graph.spend(std::ssize(counts.of_columns) * importer::bytes_per_part);
    for (const std::int64_t columns : counts.of_columns) distinct.insert(rows * columns);
  }
  if (distinct.size() == 1)
    return requantised(graph, sums, std::array{ratio(*distinct.begin())}, y);
  Shape plane = sums.shape;
  plane[1] = 1;
  const std::vector<std::size_t> places =
      places_of(parted(*sums.layout(), sums.shape, plane).value().kept);
  return map(graph, sums, y, [&](TensorId x) {
    std::optional<TensorId> all;
    for (const std::int64_t count : distinct) {
      const TensorId mask = mask_of(graph, x, places, counts, count);
      const TensorId own = graph.add(whg1::Mul{requant_by(graph, std::array{ratio(count)})},
                                     {x, mask}, graph.extent(x));
      graph.saturate(own, y.limits_less_zero_point().joined({}));
      all = all ? graph.add(whg1::Add{}, {*all, own}, graph.extent(x)) : own;
    }
    return all.value();
  });
}

void give_average(Operation& op, const Value& sums, const Counts& counts) {
  op.give_pending(
      sums.shape, [&graph = op.graph, sums, counts, own = op.scaled().scaled.value().scale](
                      double scale, const Output& y) {
        return averaged(
            graph, sums, counts,
            [&](std::int64_t count) { return own / (static_cast<double>(count) * scale); }, y);
      });
}

Value pooled(const Operation& op, const std::function<Value(const Value&)>& sum) {
  const Activation& x = op.scaled();
  op.expect_quantised();
  return summed(op.graph, x, x.scaled.value().zero_point,
                [&](const Value& value) { return summed_as_picture(op.graph, value, sum); });
}

void lower_mean(Operation& op, bool keeps_axes) {
  const Shape& x = value_of(op.scaled()).shape;
  expect_picture(x.size());
  if (x[0] != 1) throw Cut{"it reads a batch of several pictures"};
  Value sums = pooled(op, [&](const Value& picture) {
    return sum_to(op.graph, picture, {1, 1, 1, x[1]}, {});
  });
  if (!keeps_axes) sums.shape.resize(2);
  give_average(op, sums, {{elements_of(x) / x[1]}});
}

}  // namespace

Numbers sizes_of(const Operation& op, std::string_view name, std::size_t count,
                 std::int64_t least) {
  const Numbers sizes = op.integers(name).value_or(Numbers(count, least));
  require(sizes.size() == count, "its `{}` has {} numbers; it needs {}", name, sizes.size(), count);
  for (const std::int64_t size : sizes)
    require(size >= least && size <= whg1::size_cap,
            "its `{}` holds {}; each must be from {} to {}", name, size, least, whg1::size_cap);
  return sizes;
}

Windows windows_of(const Operation& op, const Shape& taps) {
  const std::size_t axes = taps.size();
  expect_picture(axes + 2);
  const Numbers strides = sizes_of(op, "strides", axes, 1);
  const Numbers dilations = sizes_of(op, "dilations", axes, 1);
  Numbers pads = sizes_of(op, "pads", 2 * axes, 0);
  const std::string_view padding = op.text("auto_pad", "NOTSET");
  require(padding == "NOTSET" || padding == "VALID" || padding == "SAME_UPPER" ||
              padding == "SAME_LOWER",
          "its auto_pad, `{}`, is unknown", importer::short_name(padding));
  if (padding != "NOTSET") std::ranges::fill(pads, 0);
  const auto along = [&](std::size_t k) {
    return Window{taps[k], strides[k], dilations[k], pads[k], pads[axes + k]};
  };
  return {axes == 2 ? along(0) : Window(), along(axes - 1)};
}

Windows windows_over(const Operation& op, const Shape& x, Windows windows) {
  return {window_over(op, x.size() == 4 ? x[2] : 1, windows.rows),
          window_over(op, x.back(), windows.columns)};
}

void expect_no_dilation(const Windows& windows) {
  if (windows.rows.dilation != 1 || windows.columns.dilation != 1)
    throw Cut{"its `dilations` are not 1"};
}

Value as_picture(Builder& graph, Value x, const std::function<Value(const Value&)>& work) {
  const bool has_one_axis = x.shape.size() == 3;
  if (has_one_axis) x.shape.insert(x.shape.begin() + 2, 1);
  Value y = viewed(graph, work(viewed(graph, x, {0, 2, 3, 1})), {0, 3, 1, 2});
  if (has_one_axis) y.shape.erase(y.shape.begin() + 2);
  return y;
}

Value summed_as_picture(Builder& graph, const Value& x,
                        const std::function<Value(const Value&)>& sum) {
  const Value y = as_picture(graph, x, sum);
  graph.amend(y.tensor(), [&](whg1::Operator& /*op*/, whg1::Origin& origin) {
    for (auto* index : {&origin.input_index, &origin.output_index}) {
      *index = [in_picture = *index, rank = x.shape.size()](whg1::GraphIndex element) {
        const Shape at = in_picture(element);
        return rank == 3 ? Shape{at[0], at[3], at[2]} : Shape{at[0], at[3], at[1], at[2]};
      };
    }
  });
  return y;
}

void lower_average_pool(Operation& op) {
  const Shape& x = value_of(op.scaled()).shape;
  op.expect("ceil_mode", 0);
  const Windows windows = pool_windows(op, x);
  const Value sums =
      pooled(op, [&](const Value& picture) { return sum_windows(op.graph, picture, windows, {}); });
  if (op.integer("count_include_pad", 0) != 0)
    return give_average(op, sums, {{windows.rows.taps * windows.columns.taps}});
  give_average(op, sums,
               {taps_inside_each(op.graph, windows.rows, x.size() == 4 ? x[2] : 1),
                taps_inside_each(op.graph, windows.columns, x.back())});
}

void lower_global_average_pool(Operation& op) { lower_mean(op, true); }

void lower_reduce_mean(Operation& op) {
  const std::size_t rank = value_of(op.scaled()).shape.size();
  std::set<std::size_t> axes;
  for (const std::int64_t axis : op.integers("axes", 1).value_or(Numbers()))
    axes.insert(axis_in(axis, rank));
  if (axes.empty() || *axes.begin() != 2 || axes.size() != rank - 2)
    throw Cut{"its axes are not exactly the spatial ones"};
  lower_mean(op, op.integer("keepdims", 1) != 0);
}

void lower_max_pool(Operation& op) {
  Activation x = op.activation();
  const Windows windows = pool_windows(op, value_of(x).shape);
  x.value = as_picture(op.graph, value_of(x), [&](const Value& picture) {
    return max_pool(op.graph, picture, windows, picture.type);
  });
  op.give(std::move(x));
}

}  // namespace wai::onnx
