// Giving a value another layout.
#include "certifier/import/moves.hpp"
#include "certifier/import/routes.hpp"
#include "certifier/import/select.hpp"

namespace wai::importer {
namespace {

constexpr std::int64_t largest_block = 4096;
constexpr std::int64_t channels_in_a_piece = 512;
// So that the budget bounds the time that the searches for routes take.
constexpr std::int64_t bytes_per_search_step = 16;

// Nodes that carry out a rearrangement have its origin, and not that of the operator which needs
// them.
auto as_rearrangement(Builder& graph, const Value& x, const auto& add) {
  const SharedOperator reader = graph.op();
  if (x.rearranged_by) graph.begin(x.rearranged_by);
  auto last = add();
  graph.begin(reader);
  return last;
}

// Of each `size` positions, element [c][i] becomes channel c * size + i.
TensorId into_channels(Builder& graph, TensorId x, Dim dim, std::int64_t blocks) {
  const Extent extent = graph.extent(x);
  const std::int64_t size = extent.of(dim) / blocks;
  if (size == 1) return x;
  return select(graph, x, by_channel(graph, x), dim, {narrow(size), blocks == 1 ? 1 : narrow(size)},
                extent.with(dim, blocks).with(Dim::channels, extent.channels * size),
                [&](std::int64_t c, std::int64_t i) { return c % size == i; });
}

// How many channels of the result one node of a transfer out of the channels gives.
std::int64_t piece_of(Extent extent, const Transfer& transfer) {
  return std::clamp<std::int64_t>(channels_in_a_piece / transfer.size, 1,
                                  extent.channels / transfer.size);
}

// A transposed convolution has no groups, so it takes a few channels at a time.
TensorId out_of_channels(Builder& graph, TensorId x, const Transfer& transfer) {
  const Extent extent = graph.extent(x);
  const std::int64_t size = transfer.size;
  std::vector<TensorId> pieces;
  for (std::int64_t first = 0; first < extent.channels;
       first += piece_of(extent, transfer) * size) {
    const std::int64_t count = std::min(piece_of(extent, transfer) * size, extent.channels - first);
    // The weights, [count][count / size][size], are the identity matrix.
    pieces.push_back(select(
        graph, take(graph, x, Dim::channels, {first, count}), whg1::ConvTranspose{}, transfer.to,
        {narrow(size), narrow(size)},
        extent.with(Dim::channels, count / size).with(transfer.to, extent.of(transfer.to) * size),
        [&](std::int64_t c, std::int64_t i) { return (c * count * size + i) % (count + 1) == 0; }));
  }
  return concatenate_channels(graph, pieces);
}

// What it takes of the budget.
std::int64_t cost_of(Extent extent, const Transfer& transfer) {
  if (transfer.to == Dim::channels)
    return bytes_per_node + extent.channels * transfer.size * (transfer.size + bytes_per_channel);
  const std::int64_t width = piece_of(extent, transfer) * transfer.size;
  return (extent.channels + width - 1) / width * (3 * bytes_per_node + width * width) +
         extent.channels / transfer.size * bytes_per_channel;
}

// From one position, a transposed convolution can put any channel anywhere in a block.
TensorId move_each_element(Builder& graph, const Value& x, const Blocks& blocks,
                           const Layout& wanted) {
  const Extent block = extent_of(blocks.to);
  const std::vector<std::size_t> from =
      blocks.count.elements() == 1 ? x.places() : places_of(blocks.from);
  const std::vector<std::size_t> to = places_of(blocks.to);
  const std::span<std::uint8_t> weights = graph.allocate({block.elements(), block.elements()});
  for (std::size_t i = 0; i < to.size(); ++i) weights[from[i] * to.size() + to[i]] = 1;
  const whg1::ConvTranspose op{narrow(block.channels),
                               {narrow(block.rows), narrow(block.rows)},
                               {narrow(block.columns), narrow(block.columns)},
                               graph.no_scaling(),
                               {weights, whg1::Width::i8}};
  return graph.add(op, {flatten(graph, x, blocks.count)}, extent_of(wanted));
}

TensorId follow(Builder& graph, TensorId x, const Route& route) {
  for (const Transfer& transfer : route.transfers) {
    x = transfer.to == Dim::channels
            ? into_channels(graph, x, transfer.from,
                            graph.extent(x).of(transfer.from) / transfer.size)
            : out_of_channels(graph, x, transfer);
  }
  return x;
}

std::optional<Value> moved_to(Builder& graph, const Value& x, const Layout& wanted);

// The parts, laid end to end in the rows. The last axis stays apart if each part has the whole of
// it.
std::optional<Value> as_one_tensor(Builder& graph, const Value& x) {
  const auto share_of = [&](const Value::Part& part) {
    return extent_of(part.layout).elements() / x.turns;
  };
  const bool has_last_axis = std::ranges::all_of(
      x.parts, [&](const auto& part) { return share_of(part) % x.shape.back() == 0; });
  const std::int64_t last = has_last_axis ? x.shape.back() : 1;
  std::vector<Value> parts;
  for (const Value::Part& part : x.parts) {
    const std::int64_t rows = share_of(part) / last;
    const Layout layout{{has_last_axis ? Dim::columns : Dim::channels, x.turns},
                        {Dim::rows, rows},
                        {Dim::channels, last}};
    std::optional<Value> one =
        moved_to(graph, {{x.turns, rows, last}, x.type, x.offset, {part}}, joined({&layout, 1}));
    if (!one) return std::nullopt;
    parts.push_back(std::move(*one));
  }
  Value all = concatenate(graph, parts, 1);
  all.shape = x.shape;
  return all.layout() != nullptr ? std::optional(all) : std::nullopt;
}

// In the cheapest way. Gives nothing past the ration of weights.
std::optional<Value> moved_to(Builder& graph, const Value& x, const Layout& wanted) {
  if (x.layout() != nullptr && *x.layout() == wanted) return x;
  const bool has_choice = graph.placing.is_free && x.layout() != nullptr;
  const Blocks blocks = has_choice ? blocks_between(*x.layout(), wanted) : Blocks{{}, wanted};
  const std::int64_t block = extent_of(blocks.to).elements();
  const bool is_small = block <= largest_block;
  if (graph.placing.is_free && x.layout() == nullptr && block > channels_in_a_piece) {
    const std::optional<Value> whole = as_one_tensor(graph, x);
    if (auto moved = whole ? moved_to(graph, *whole, wanted) : std::nullopt) return moved;
  }
  const auto held_in = [&](TensorId tensor) {
    return Value{x.shape, x.type, x.offset, {{tensor, wanted}}};
  };
  if (has_choice) {
    const std::int64_t most = std::min(graph.ration_left(), is_small ? block * block : INT64_MAX);
    std::int64_t steps = 0;
    const std::optional<Route> route =
        route_between(*x.layout(), wanted, most, [&](Extent extent, const Transfer& transfer) {
          ++steps;
          return cost_of(extent, transfer);
        });
    graph.spend(steps * bytes_per_search_step);
    if (route && graph.take_ration(route->cost)) return held_in(follow(graph, x.tensor(), *route));
    // Two layouts may have no digits in common, but each has with a single column.
    const Layout column{{Dim::rows, elements_of(x.shape)}};
    if (!is_small && *x.layout() != column && wanted != column) {
      const std::optional<Value> halfway = moved_to(graph, x, column);
      return halfway ? moved_to(graph, *halfway, wanted) : std::nullopt;
    }
  }
  if (!is_small || !graph.take_ration(block * block)) return std::nullopt;
  return held_in(move_each_element(graph, x, blocks, wanted));
}

}  // namespace

TensorId flatten(Builder& graph, const Value& x, Extent blocks) {
  return as_rearrangement(graph, x, [&] {
    std::vector<TensorId> flat;
    for (const Value::Part& part : x.parts)
      flat.push_back(into_channels(graph, into_channels(graph, part.tensor, Dim::rows, blocks.rows),
                                   Dim::columns, blocks.columns));
    return concatenate_channels(graph, flat);
  });
}

Value arranged(Builder& graph, Value x, const Layout& wanted) {
  if (x.layout() != nullptr && *x.layout() == wanted) return x;
  if (auto stand_in = graph.retry_with_input_layout(x, wanted)) return std::move(*stand_in);
  if (auto moved = as_rearrangement(graph, x, [&] { return moved_to(graph, x, wanted); }))
    return std::move(*moved);
  if (auto stand_in = graph.retry_with_cut(x, wanted)) return std::move(*stand_in);
  throw Cut{
      "too many of its input's elements would have to move to other rows, columns or channels"};
}

}  // namespace wai::importer
