#include "bounds/search/geometry.hpp"

#include <limits>
#include <ranges>
#include <set>

#include "bounds/search/field.hpp"
#include "whg1/refusal.hpp"

namespace wai::bounds {
namespace {

using whg1::Size;

constexpr double work_per_operation = 3;
constexpr double work_per_node = 4000;

// Nodes planned while looking for a layout of the inputs.
constexpr std::size_t most_layout_work = 2000;
// And while listing the sides of one axis.
constexpr std::size_t most_side_work = 500'000;

// Every small side, then ever sparser ones, and those that the graph's own numbers suggest.
std::vector<std::uint32_t> sides_to_try(const whg1::Graph& graph) {
  constexpr std::size_t most_suggested = 32;
  std::set<std::uint32_t> sides;
  for (const whg1::Node& node : graph.nodes) {
    if (sides.size() >= most_suggested) break;
    if (const auto* conv = std::get_if<whg1::Conv>(&node.op))
      sides.insert({conv->rows.kernel, conv->columns.kernel});
    if (const auto* blocks = std::get_if<whg1::PixelUnshuffle>(&node.op))
      sides.insert(blocks->factor);
  }
  for (std::uint32_t side = 1; side <= 32; ++side) sides.insert(side);
  for (std::uint32_t side = 32; side <= whg1::size_cap / 64; side *= 2)
    sides.insert({side, side + 1, side / 4 * 5, side / 2 * 3});
  const Size most = graph.inputs.front().max_size;
  if (graph.sized()) sides.insert({most.height, most.width});
  return {sides.begin(), sides.end()};
}

}  // namespace

double work_of(const whg1::Cost& cost, std::size_t nodes) {
  if (cost.operations > replay_cost_limit.operations ||
      cost.peak_bytes > replay_cost_limit.peak_bytes ||
      cost.output_elements > replay_cost_limit.output_elements)
    return std::numeric_limits<double>::infinity();
  return static_cast<double>(cost.operations) * work_per_operation +
         static_cast<double>(nodes) * work_per_node;
}

UInt128 Geometry::peak_bytes() const { return (field ? field->cost : cost).peak_bytes; }

Window Geometry::window_of(TensorId tensor) const {
  return field ? field->parts.at(field->places.at(tensor)).window : whole(plan[tensor]);
}

Geometries::Geometries(const whg1::Graph& graph, const Effort& effort)
    : graph_(graph), effort_(effort), uses_(graph.scalars.size(), Use::value) {
  for (const whg1::Node& node : graph.nodes) {
    const auto* crop = std::get_if<whg1::Crop>(&node.op);
    if (crop == nullptr) continue;
    for (const auto& [operand, use] : {std::pair(crop->top, Use::start),
                                       {crop->left, Use::start},
                                       {crop->height, Use::height},
                                       {crop->width, Use::width}}) {
      if (const auto* scalar = std::get_if<ScalarId>(&operand)) uses_[*scalar] = use;
    }
  }
  if (graph.is_imported()) {
    for (const whg1::Input& input : graph.inputs) followers_.push_back({.fixed = input.max_size});
    widths_ = heights_ = {1};
    settle_least();
    return;
  }
  const std::vector<std::uint32_t> sides = sides_to_try(graph);
  const std::size_t layouts =
      graph.inputs.size() == 1
          ? 3
          : 6 + most_layout_work / std::max<std::size_t>(graph.nodes.size(), 20);
  RandomSource random(0);
  for (std::size_t attempt = 0; attempt < layouts && empty(); ++attempt) {
    choose_layout(attempt, random);
    const std::optional<Size> known = any_size(sides);
    if (!known) continue;
    heights_ = valid_sizes(*known, &Size::height, sides);
    widths_ = valid_sizes(*known, &Size::width, sides);
    settle_least();
  }
}

void Geometries::settle_least() {
  std::optional<Geometry> least = at({});
  if (least) least_ = std::move(*least);
  if (!least) heights_.clear();
}

// First the inputs in proportion to their maximum sizes, then all alike, then guesses.
void Geometries::choose_layout(std::size_t attempt, RandomSource& random) {
  lengths_ = static_cast<Lengths>(attempt % 3);
  followers_.assign(graph_.inputs.size(), {});
  for (std::size_t i = 0; i < followers_.size(); ++i) {
    const whg1::Input& input = graph_.inputs[i];
    Follower& follower = followers_[i];
    if (attempt < 3 && graph_.sized()) follower = {input.max_size, graph_.inputs.front().max_size};
    if (attempt < 6) continue;
    constexpr std::array<std::uint32_t, 8> factors{1, 1, 2, 2, 3, 4, 8, 16};
    const std::uint32_t factor = factors.at(random.below(factors.size()));
    follower.scale = {factor, factor};
    if (random.one_in(4))
      follower.fixed =
          graph_.sized() ? input.max_size : Size{1, graph_.tensors[input.tensor].channels};
  }
}

std::optional<Size> Geometries::any_size(std::span<const std::uint32_t> sides) const {
  for (const std::uint32_t side : sides) {
    if (planned({side, side})) return Size{side, side};
  }
  // With a tight max_elems, only a kernel's own shape may fit.
  for (const whg1::Node& node : graph_.nodes | std::views::take(sides.size())) {
    const auto* conv = std::get_if<whg1::Conv>(&node.op);
    if (conv == nullptr) continue;
    const auto least = [](const whg1::Axis& axis) {
      return static_cast<std::uint32_t>(
          std::max<std::int64_t>(axis.kernel - 2 * std::int64_t{axis.pad}, 1));
    };
    if (const Size size{least(conv->rows), least(conv->columns)}; planned(size)) return size;
  }
  for (const std::uint32_t side : sides) {
    for (const Size size : {Size{1, side}, Size{side, 1}}) {
      if (planned(size)) return size;
    }
  }
  return std::nullopt;
}

std::vector<std::uint32_t> Geometries::valid_sizes(Size known, std::uint32_t Size::*axis,
                                                   std::span<const std::uint32_t> sides) const {
  const std::uint32_t most = graph_.sized() ? graph_.inputs.front().max_size.*axis : whg1::size_cap;
  std::set<std::uint32_t> accepted{std::min(known.*axis, most)};
  for (const std::uint32_t side :
       sides | std::views::take(4 + most_side_work / (graph_.nodes.size() + 1))) {
    known.*axis = side;
    if (side <= most && planned(known)) accepted.insert(side);
  }
  return {accepted.begin(), accepted.end()};
}

std::optional<Geometry> Geometries::planned(Size size) const {
  if (effort_.expired()) return std::nullopt;
  std::vector<Size> sizes;
  for (std::size_t i = 0; i < followers_.size(); ++i) {
    const Follower& follower = followers_[i];
    const whg1::Input& input = graph_.inputs[i];
    const auto side = [&](std::uint32_t Size::*axis) {
      const std::uint64_t scaled =
          std::uint64_t{size.*axis} * (follower.scale.*axis) / (follower.over.*axis);
      return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
          scaled, 1, graph_.sized() ? input.max_size.*axis : whg1::size_cap));
    };
    sizes.push_back(input.kind == whg1::InputKind::state
                        ? sizes.front()
                        : follower.fixed.value_or(Size{side(&Size::height), side(&Size::width)}));
  }
  const auto is_too_large = [&](const whg1::Input& input) {
    return input.kind == whg1::InputKind::state && (sizes.front().height > input.max_size.height ||
                                                    sizes.front().width > input.max_size.width);
  };
  if (graph_.sized() && std::ranges::any_of(graph_.inputs, is_too_large)) return std::nullopt;
  Geometry geometry;
  for (ScalarId id; id < uses_.end_id(); ++id.value) {
    const Range range = graph_.scalars[id];
    const std::int64_t side = uses_[id] == Use::height ? sizes.front().height : sizes.front().width;
    const std::int64_t length =
        lengths_ == Lengths::side ? side : (lengths_ == Lengths::greatest ? range.hi : 1);
    geometry.scalars.add(
        nearest(uses_[id] == Use::height || uses_[id] == Use::width ? length : 0, range));
  }
  try {
    for (std::size_t i = 0; i < sizes.size(); ++i)
      whg1::check_elements(graph_, graph_.inputs[i].tensor, sizes[i].height, sizes[i].width);
    geometry.plan = whg1::plan_decode(graph_, sizes, geometry.scalars);
  } catch (const Refusal&) {
    return std::nullopt;
  }
  geometry.cost = whg1::cost_of(graph_, geometry.plan);
  geometry.work = work_of(geometry.cost, graph_.nodes.size());
  return geometry;
}

std::optional<Geometry> Geometries::at(SizeIndex index) const {
  return planned({heights_.at(std::min(index.height, top().height)),
                  widths_.at(std::min(index.width, top().width))});
}

Geometry Geometries::at_most(SizeIndex index, double most_work, UInt128 most_bytes) const {
  index = {std::min(index.height, top().height), std::min(index.width, top().width)};
  while (index.height + index.width > 0 && least_.work <= most_work) {
    if (auto geometry = at(index);
        geometry && geometry->work <= most_work && geometry->cost.peak_bytes <= most_bytes)
      return std::move(*geometry);
    std::size_t& higher = index.height > index.width ? index.height : index.width;
    higher -= 1 + higher / 8;
  }
  return least_;
}

}  // namespace wai::bounds
