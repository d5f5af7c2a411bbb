#include "bounds/tight/moves.hpp"

namespace wai::bounds {
namespace {

template <class... Ops>
bool is_one_of(const whg1::Operator& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

}  // namespace

std::optional<Move> move_of(const whg1::Graph& graph, const whg1::Node& node) {
  const whg1::Operator& op = node.op;
  if (is_one_of<whg1::Concat, whg1::Split, whg1::CropTo>(op)) return Move{};
  if (is_one_of<whg1::SubposSplit>(op)) return Move{.up = 2};
  if (is_one_of<whg1::SubposMerge>(op)) return Move{.down = 2};
  if (const auto* shuffle = std::get_if<whg1::PixelShuffle>(&op))
    return Move{.down = shuffle->factor};
  if (const auto* unshuffle = std::get_if<whg1::PixelUnshuffle>(&op))
    return Move{.up = unshuffle->factor};
  if (const auto* pad = std::get_if<whg1::PadRep>(&op); pad != nullptr && pad->multiple == 1)
    return Move{};
  if (const auto* crop = std::get_if<whg1::Crop>(&op)) {
    const Range top = graph.range_of(crop->top);
    const Range left = graph.range_of(crop->left);
    const auto fixed = [](Range start) {
      return start.lo == start.hi && start.lo >= 0 && start.lo <= whg1::size_cap;
    };
    if (fixed(top) && fixed(left)) return Move{.top = top.lo, .left = left.lo};
  }
  return std::nullopt;
}

Source source_of(const whg1::Graph& graph, const whg1::Node& node, const Move& move,
                 TensorId output, Element element) {
  const auto [channel, y, x] = element;
  Source source{node.inputs.front(),
                {channel, floor_div(y * move.up, move.down) + move.top,
                 floor_div(x * move.up, move.down) + move.left}};
  Element& from = source.element;
  // Of the two shuffles and the two subpos operators: the place within one block of positions.
  const auto place_in_block = [&] {
    return static_cast<std::uint32_t>((element.y - from.y * move.down) * move.down + element.x -
                                      from.x * move.down);
  };
  const auto go_to_place = [&](std::uint32_t place) {
    from.y += place / move.up;
    from.x += place % move.up;
  };

  if (const auto* split = std::get_if<whg1::Split>(&node.op)) {
    from.channel += split->start;
  } else if (is_one_of<whg1::Concat>(node.op)) {
    for (const TensorId input : node.inputs) {
      source.tensor = input;
      if (from.channel < graph.tensors[input].channels) break;
      from.channel -= graph.tensors[input].channels;
    }
  } else if (const auto* shuffle = std::get_if<whg1::PixelShuffle>(&node.op)) {
    from.channel = channel * shuffle->factor * shuffle->factor + place_in_block();
  } else if (const auto* unshuffle = std::get_if<whg1::PixelUnshuffle>(&node.op)) {
    const std::uint32_t block = unshuffle->factor * unshuffle->factor;
    from.channel = channel / block;
    go_to_place(channel % block);
  } else if (const auto* parts = std::get_if<whg1::SubposSplit>(&node.op)) {
    go_to_place(parts->order.at(
        static_cast<std::size_t>(std::ranges::find(node.outputs, output) - node.outputs.begin())));
  } else if (const auto* merge = std::get_if<whg1::SubposMerge>(&node.op)) {
    source.tensor = node.inputs.at(static_cast<std::size_t>(
        std::ranges::find(merge->order, place_in_block()) - merge->order.begin()));
  }
  return source;
}

}  // namespace wai::bounds
