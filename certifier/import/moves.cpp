#include "certifier/import/moves.hpp"

#include <fmt/format.h>

#include <ranges>

#include "certifier/import/constants.hpp"
#include "certifier/import/select.hpp"
#include "whg1/refusal.hpp"

namespace wai::importer {
namespace {

constexpr std::size_t most_concatenated = 255;
// So many values of 16 bits and a sign have a sum of 32 bits.
constexpr std::int64_t most_summed = 1 << 15;

TensorId sum_of_taps(Builder& graph, TensorId x, Dim dim, whg1::Axis axis, std::int64_t size) {
  return select(graph, x, by_channel(graph, x), dim, axis, graph.extent(x).with(dim, size),
                [](auto /*c*/, auto /*i*/) { return true; });
}

TensorId take_channels(Builder& graph, TensorId x, Positions positions) {
  const Extent extent = graph.extent(x);
  std::vector<TensorId> pieces;
  const auto add = [&](const whg1::Operator& op, std::int64_t count) {
    if (count > 0) pieces.push_back(graph.add(op, {x}, extent.with(Dim::channels, count)));
  };
  const auto [start, count, step] = positions;
  if (step > 1) {
    for (std::int64_t i = 0; i < count; ++i) add(whg1::Split{narrow(start + i * step), 1}, 1);
  } else {
    const std::int64_t first = std::max<std::int64_t>(start, 0);
    const std::int64_t end = std::min(start + count, extent.channels);
    add(whg1::Fill{}, first - start);
    add(whg1::Split{narrow(first), narrow(end - first)}, end - first);
    add(whg1::Fill{}, start + count - end);
  }
  return concatenate_channels(graph, pieces);
}

// `range` holds the tensor's values.
TensorId repeat(Builder& graph, TensorId x, Dim dim, std::int64_t times, Range range) {
  if (times == 1) return x;
  const Extent extent = graph.extent(x);
  const Extent larger = extent.with(dim, extent.of(dim) * times);
  if (dim == Dim::channels)
    return select(graph, x, by_channel(graph, x), dim, {}, larger, [](auto, auto) { return true; });
  if (extent.of(dim) > 1) {
    return select(graph, x, whg1::ConvTranspose{}, dim, {narrow(times), narrow(times)}, larger,
                  [&](std::int64_t c, std::int64_t i) { return i / times == c; });
  }
  if (times > most_summed) {
    const TensorId some = repeat(graph, x, dim, most_summed, range);
    return take(graph, repeat(graph, some, dim, (times - 1) / most_summed + 1, range), dim,
                {0, times});
  }
  // This takes fewer weights. Each output has one tap inside, which its bounds do not know.
  const TensorId repeated =
      sum_of_taps(graph, x, dim, {narrow(times), 1, narrow(times - 1)}, times);
  graph.saturate(repeated, range);
  return repeated;
}

// Where a position of one axis lies, if its digits are all on one axis of the graph.
std::int64_t index_of(const Layout& digits, std::int64_t position) {
  std::int64_t index = 0;
  for (const Digit& digit : digits | std::views::reverse)
    index += std::exchange(position, position / digit.size) % digit.size * digit.step;
  return index;
}

Range held_range(const Value& value) {
  return {value.type.lo - value.offset, value.type.hi - value.offset};
}

void note_rearranged(const Builder& graph, Value& value) {
  const bool is_usual =
      value.layout() != nullptr && *value.layout() == graph.placing.usual_layout(value.shape);
  value.rearranged_by = is_usual ? nullptr : graph.op();
}

// Laid out so that the axis is one of the graph's, if there is a way.
Value with_axis_apart(Builder& graph, const Value& x, std::size_t axis) {
  if (x.layout() != nullptr && dim_of(*x.layout(), x.shape, axis)) return x;
  const Layout usual = graph.placing.usual_layout(x.shape);
  return arranged(graph, x,
                  graph.placing.is_free && !dim_of(usual, x.shape, axis)
                      ? with_axis_in_channels(x.shape, axis)
                      : usual);
}

// Changes the size of one axis by `change`, which gives the new tensor.
Value resize(Builder& graph, Value x, std::size_t axis, std::int64_t size,
             const std::function<TensorId(TensorId, Dim)>& change) {
  x.expect_computed();
  x = with_axis_apart(graph, x, axis);
  const std::optional<Dim> dim = dim_of(*x.layout(), x.shape, axis);
  if (!dim) throw Cut{"its tensor has more axes of several positions than a graph's three"};
  x.parts = {{change(x.tensor(), *dim), resized(*x.layout(), x.shape, axis, size).value()}};
  const std::int64_t old_size = std::exchange(x.shape[axis], size);
  graph.note_way_back(x, [shape = x.shape, axis, old_size](const Layout& layout) {
    return resized(layout, shape, axis, old_size);
  });
  return x;
}

// Nothing unless the axis lies wholly in the channels, and the ration of weights allows it.
std::optional<Value> pick_channels(Builder& graph, Value x, std::size_t axis,
                                   std::span<const std::int64_t> positions) {
  auto axes = x.layout() != nullptr ? by_axis(*x.layout(), x.shape) : std::nullopt;
  const auto is_in_channels = [](const Digit& digit) { return digit.dim == Dim::channels; };
  if (!axes || !std::ranges::all_of((*axes)[axis], is_in_channels)) return std::nullopt;
  const Extent extent = graph.extent(x.tensor());
  const std::int64_t channels = extent.channels / x.shape[axis] * std::ssize(positions);
  if (!graph.take_ration(elements_of({channels, extent.channels}))) return std::nullopt;

  // The new channels are in row-major order, and each has its source.
  std::vector<std::int64_t> sources{0};
  for (std::size_t k = axes->size(); k-- > 0;) {
    Layout& digits = (*axes)[k];
    Layout own;
    std::ranges::copy_if(digits, std::back_inserter(own), is_in_channels);
    if (k == axis) digits = {{Dim::channels, std::ssize(positions)}};
    std::int64_t step = std::ssize(sources);
    for (Digit& digit : digits | std::views::reverse | std::views::filter(is_in_channels))
      digit.step = std::exchange(step, step * digit.size);
    std::vector<std::int64_t> wider;
    for (std::int64_t i = 0; i < step / std::ssize(sources); ++i) {
      const std::int64_t first =
          index_of(own, k == axis ? positions[static_cast<std::size_t>(i)] : i);
      for (const std::int64_t source : sources) wider.push_back(first + source);
    }
    sources = std::move(wider);
  }
  x.shape[axis] = std::ssize(positions);
  x.parts = {{select(graph, x.tensor(), whg1::Conv{}, Dim::channels, {},
                     extent.with(Dim::channels, channels),
                     [&](std::int64_t c, std::int64_t i) {
                       return sources[static_cast<std::size_t>(c)] == i;
                     }),
              joined(*axes)}};
  x.way_back.reset();
  return x;
}

// Nothing unless all lie alike, with that axis on one of the graph's.
std::optional<Value> concatenate_in_graph(Builder& graph, std::vector<Value> values,
                                          std::size_t axis, const Shape& shape) {
  // An axis of several positions shows where it lies, and a computed tensor cannot lie otherwise.
  Value all = std::ranges::max(values, {}, [&](const Value& one) {
    return std::tuple(!one.constant, one.shape[axis] > 1, !one.way_back);
  });
  all.expect_computed();
  const auto dim = all.layout() != nullptr ? dim_of(*all.layout(), all.shape, axis) : std::nullopt;
  if (!dim) return std::nullopt;
  const auto layout_for = [&](const Shape& own) {
    return resized(*all.layout(), all.shape, axis, own[axis]).value();
  };
  for (Value& one : values) {
    if (one.constant ? *dim == Dim::channels
                     : one.layout() != nullptr && *one.layout() == layout_for(one.shape))
      continue;
    std::optional<Value> stand_in = graph.retry_with_input_layout(one, layout_for(one.shape));
    if (!stand_in) return std::nullopt;
    one = std::move(*stand_in);
  }

  std::vector<TensorId> tensors;
  for (const Value& one : values) {
    tensors.push_back((one.constant
                           ? lay_out_constant(graph, without_repeats(graph, one), one.shape,
                                              layout_for(one.shape), all.tensor())
                           : one)
                          .tensor());
  }
  TensorId tensor = tensors.front();
  if (*dim == Dim::channels) tensor = concatenate_channels(graph, tensors);
  // Each is zero wherever another lies, which the bounds of their sum do not know.
  for (std::int64_t start = 0; *dim != Dim::channels && start < shape[axis];
       tensors.erase(tensors.begin())) {
    const TensorId padded = take(graph, tensors.front(), *dim, {-start, shape[axis]});
    tensor = start == 0 ? padded : graph.add(whg1::Add{}, {tensor, padded}, graph.extent(padded));
    if (start != 0) graph.saturate(tensor, held_range(all));
    start += graph.extent(tensors.front()).of(*dim);
  }
  return Value{shape, all.type, all.offset,       {{tensor, layout_for(shape)}},
               1,     {},       all.rearranged_by};
}

Shape broadcast_shape(Shape& x, Shape& y) {
  const std::string both = fmt::format("{} and {}", whg1::shape_text(x), whg1::shape_text(y));
  for (Shape* own : {&x, &y})
    own->insert(own->begin(), std::max(x.size(), y.size()) - own->size(), 1);
  Shape shape;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    if (x[axis] != y[axis] && x[axis] != 1 && y[axis] != 1)
      throw Refusal(fmt::format("the shapes {} of its inputs do not broadcast", both));
    shape.push_back(std::max(x[axis], y[axis]));
  }
  check_size(shape);
  return shape;
}

Value broadcast_to(Builder& graph, Value x, const Shape& shape, const Layout& layout) {
  if (x.shape == shape) return arranged(graph, x, layout);
  const std::optional<Parted> parts = parted(layout, shape, x.shape);
  if (!parts && !graph.placing.is_free) throw Cut{"it broadcasts over a batch of several pictures"};
  if (!parts) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      x = importer::repeat(graph, x, axis, shape[axis] / x.shape[axis]);
    return arranged(graph, x, layout);
  }
  TensorId tensor = arranged(graph, x, parts->kept).tensor();
  for (const Dim dim : dims)
    tensor = repeat(graph, tensor, dim, extent_of(parts->dropped).of(dim), held_range(x));
  return {shape, x.type, x.offset, {{tensor, layout}}};
}

}  // namespace

std::vector<std::int64_t> listed(Builder& graph, Positions positions) {
  graph.spend(elements_of({positions.count, sizeof(std::int64_t)}));
  std::vector<std::int64_t> all;
  for (std::int64_t i = 0; i < positions.count; ++i)
    all.push_back(positions.start + i * positions.step);
  return all;
}

TensorId take(Builder& graph, TensorId x, Dim dim, Positions positions) {
  if (positions.count == 1) positions.step = 1;
  const auto [start, count, step] = positions;
  const std::int64_t size = graph.extent(x).of(dim);
  if (start == 0 && count == size) return x;
  if (dim == Dim::channels) return take_channels(graph, x, positions);

  const std::int64_t reach = (count - 1) * step + 1;
  const std::int64_t pad = std::max({std::int64_t{0}, -start, start + reach - size});
  if (pad > 0) x = sum_of_taps(graph, x, dim, {.pad = narrow(pad)}, size + 2 * pad);
  if (reach < size + 2 * pad) {
    const Extent extent = graph.extent(x).with(dim, reach);
    whg1::Crop crop{.height = extent.rows, .width = extent.columns};
    (dim == Dim::rows ? crop.top : crop.left) = start + pad;
    x = graph.add(crop, {x}, extent);
  }
  return step == 1 ? x : sum_of_taps(graph, x, dim, {.stride = narrow(step)}, count);
}

TensorId concatenate_channels(Builder& graph, std::vector<TensorId> tensors) {
  while (tensors.size() > 1) {
    const auto first =
        tensors.end() - static_cast<std::ptrdiff_t>(std::min(tensors.size(), most_concatenated));
    Extent extent = graph.extent(*first).with(Dim::channels, 0);
    for (auto one = first; one != tensors.end(); ++one)
      extent.channels += graph.extent(*one).channels;
    *first = graph.add(whg1::Concat{}, {first, tensors.end()}, extent);
    tensors.erase(first + 1, tensors.end());
  }
  return tensors.front();
}

Value reshape(const Builder& graph, Value x, const Shape& shape) {
  x.expect_computed();

  x.shape = shape;
  note_rearranged(graph, x);
  return x;
}

Value transpose(Builder& graph, Value x, const std::vector<std::size_t>& order) {
  x.expect_computed();
  if (x.layout() == nullptr || !transposed(*x.layout(), x.shape, order))
    x = arranged(graph, x, graph.placing.usual_layout(x.shape));
  x.parts.front().layout = transposed(*x.layout(), x.shape, order).value();
  const Shape old_shape = x.shape;
  std::vector<std::size_t> inverse(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    x.shape[axis] = old_shape[order[axis]];
    inverse[order[axis]] = axis;
  }
  graph.note_way_back(x, [shape = x.shape, inverse](const Layout& layout) {
    return transposed(layout, shape, inverse);
  });
  note_rearranged(graph, x);
  return x;
}

Value take(Builder& graph, Value x, std::size_t axis, Positions positions) {
  if (positions.start == 0 && positions.count == x.shape.at(axis)) return x;
  return resize(graph, x, axis, positions.count,
                [&](TensorId tensor, Dim dim) { return take(graph, tensor, dim, positions); });
}

Value pick(Builder& graph, Value x, std::size_t axis, std::span<const std::int64_t> positions) {
  std::vector<Positions> runs;
  for (const std::int64_t position : positions) {
    Positions* last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->count == 1 && position > last->start)
      last->step = position - last->start;
    if (last != nullptr && position == last->start + last->count * last->step) {
      ++last->count;
    } else {
      runs.push_back({position});
    }
  }
  if (runs.size() == 1 && runs.front().count == x.shape[axis]) return x;
  // A plain slice takes no weights, and leaves an input free to be laid out anew.
  const bool is_plain = runs.size() == 1 && (runs.front().step == 1 || x.way_back) &&
                        x.layout() != nullptr && dim_of(*x.layout(), x.shape, axis);
  if (auto some = is_plain ? std::nullopt : pick_channels(graph, x, axis, positions))
    return std::move(*some);
  x = with_axis_apart(graph, x, axis);
  std::vector<Value> pieces;
  for (const Positions& run : runs) pieces.push_back(take(graph, x, axis, run));
  return pieces.size() == 1 ? pieces.front() : concatenate(graph, pieces, axis);
}

Value repeat(Builder& graph, Value x, std::size_t axis, std::int64_t times) {
  if (times == 1) return x;
  return resize(graph, x, axis, x.shape.at(axis) * times, [&](TensorId tensor, Dim dim) {
    return repeat(graph, tensor, dim, times, held_range(x));
  });
}

Shape concatenated(std::span<const Shape> shapes, std::size_t axis) {
  Shape shape = shapes.front();
  for (const Shape& one : shapes.subspan(1)) {
    Shape alike = one;
    if (alike.size() == shape.size()) alike.at(axis) = shape.at(axis);
    if (alike != shape) {
      throw Refusal(fmt::format("the shapes {} and {} of its inputs differ on another axis than {}",
                                whg1::shape_text(shapes.front()), whg1::shape_text(one), axis));
    }
    shape[axis] += one[axis];
  }
  return shape;
}

Value concatenate(Builder& graph, const std::vector<Value>& values, std::size_t axis) {
  std::vector<Shape> shapes;
  for (const Value& one : values) shapes.push_back(one.shape);
  const Shape shape = concatenated(shapes, axis);
  check_size(shape);
  if (auto all = concatenate_in_graph(graph, values, axis, shape)) return std::move(*all);

  Value all{.shape = shape,
            .type = values.front().type,
            .offset = values.front().offset,
            .turns = whg1::elements_before(shape, axis),
            .rearranged_by = graph.op()};
  for (const Value& one : values) {
    if (one.constant) throw Cut{"a constant operand varies by position"};
    const bool takes_turns_alike = one.layout() != nullptr || one.turns == all.turns;
    append(all.parts,
           (takes_turns_alike ? one : arranged(graph, one, graph.placing.usual_layout(one.shape)))
               .parts);
    graph.spend(std::ssize(one.parts) * bytes_per_part);
  }
  if (all.parts.size() == 1) all.turns = 1;
  return all;
}

std::pair<Value, Value> broadcast(Builder& graph, Value x, Value y) {
  const Shape shape = broadcast_shape(x.shape, y.shape);
  // The layout is that of the operand which could least have had another.
  const auto freedom = [&](const Value& one) {
    return std::tuple(one.constant.has_value(), one.shape != shape, one.way_back.has_value(),
                      one.rearranged_by != nullptr);
  };
  const bool y_leads = freedom(y) < freedom(x);
  Value& lead = y_leads ? y : x;
  Value& other = y_leads ? x : y;
  lead.expect_computed();
  const bool keeps_layout =
      lead.shape == shape && lead.layout() != nullptr &&
      (other.constant || other.shape == shape || parted(*lead.layout(), shape, other.shape));
  Layout layout = keeps_layout ? *lead.layout() : graph.placing.usual_layout(shape);
  if (other.constant) {
    other = without_repeats(graph, other);
    if (!graph.placing.is_free) layout = layout_for_constant(other.shape, shape, layout);
  }
  lead = broadcast_to(graph, lead, shape, layout);
  other = other.constant ? lay_out_constant(graph, other, shape, layout, lead.tensor())
                         : broadcast_to(graph, other, shape, layout);
  other.rearranged_by = lead.rearranged_by;
  other.way_back = lead.way_back;
  return {x, y};
}

}  // namespace wai::importer
