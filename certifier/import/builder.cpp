#include "certifier/import/builder.hpp"

#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "whg1/refusal.hpp"

namespace wai::importer {
namespace {

constexpr std::size_t longest_way_back = 64;

}  // namespace

std::vector<std::size_t> Value::places() const {
  std::vector<std::vector<std::size_t>> of_parts;
  for (const Part& part : parts) of_parts.push_back(places_of(part.layout));
  std::vector<std::size_t> all;
  for (std::size_t turn = 0; turn < static_cast<std::size_t>(turns); ++turn) {
    std::size_t start = 0;
    for (const std::vector<std::size_t>& own : of_parts) {
      const std::size_t share = own.size() / static_cast<std::size_t>(turns);
      for (std::size_t i = 0; i < share; ++i) all.push_back(start + own[turn * share + i]);
      start += own.size();
    }
  }
  return all;
}

certifier::Array Value::read(const certifier::ForeignOutput::Results& results) const {
  std::vector<std::int64_t> held;
  for (const Part& part : parts) append(held, results.at(part.tensor)->data);
  certifier::Array array{shape};
  for (const std::size_t place : places()) array.data.push_back(held[place] + offset);
  return array;
}

Budget::Budget(std::size_t file_size)
    : limit_(static_cast<std::int64_t>(certifier::limits::imported_bytes +
                                       certifier::limits::imported_per_byte * file_size)) {}

void Budget::spend(std::int64_t bytes) {
  if (bytes > limit_ - spent_) {
    throw Refusal(fmt::format(
        "importing it would pass this program's limit of {} MiB for a file of this size",
        limit_ >> 20U));
  }
  spent_ += bytes;
}

void check_size(const Shape& shape) {
  if (elements_of(shape) <= whg1::size_cap) return;
  throw Refusal(
      Code::too_large, "",
      fmt::format("a tensor of the shape {} has more than the {} elements that a graph allows",
                  whg1::shape_text(shape), whg1::size_cap));
}

std::optional<Cut> Builder::cut_in(const std::function<void()>& lower) {
  if (const auto known = choices_.cuts.find(op_->position); known != choices_.cuts.end())
    return Cut{known->second};
  const std::size_t tensors_before = extents_.size();
  try {
    lower();
  } catch (const Cut& cut) {
    learnt_.cuts.emplace(op_->position, cut.reason);
    is_void_ = is_void_ || extents_.size() != tensors_before;
    return cut;
  }
  return std::nullopt;
}

TensorId Builder::add_input(const Layout& layout, Range type, Source source) {
  const Extent extent = extent_of(layout);
  const TensorId tensor =
      graph_.input(narrow(extent.channels), type, {narrow(extent.rows), narrow(extent.columns)});
  graph_.graph().inputs.back().is_from_cut = source == Source::cut;
  extents_.add(extent);
  is_behind_cut_.push_back(source == Source::cut);
  return tensor;
}

Value Builder::input(ForeignTensorId id, const Shape& shape, Range type, Source source) {
  check_size(shape);
  const auto chosen = choices_.input_layouts.find(id);
  // A new cut can change a shape that the file leaves open.
  const bool is_chosen = chosen != choices_.input_layouts.end() &&
                         extent_of(chosen->second).elements() == elements_of(shape);
  const Layout layout = is_chosen ? chosen->second : placing.usual_layout(shape);
  ways_back_.push_back({id, layout});
  return {.shape = shape,
          .type = type,
          .parts = {{add_input(layout, type, source), layout}},
          .way_back = ways_back_.size() - 1};
}

const Value& Builder::output(ForeignTensorId id, const Value& value) {
  if (outputs_.contains(id)) return outputs_.at(id);
  const Value& stored = outputs_[id] = offset_by(value, 0);
  for (const Value::Part& part : stored.parts) graph_.graph().outputs.push_back(part.tensor);
  return stored;
}

TensorId Builder::add(const whg1::Operator& op, std::vector<TensorId> inputs, Extent extent,
                      whg1::Origin origin) {
  check_size({extent.rows, extent.columns, extent.channels});
  budget_.spend(bytes_per_node + (sum_keys_of(op) ? bytes_per_channel * extent.channels : 0));
  is_behind_cut_.push_back(
      std::ranges::any_of(inputs, [&](TensorId input) { return is_behind_cut_[input.value]; }));
  graph_.node(op, std::move(inputs), narrow(extent.channels));
  origin.op = op_;
  graph_.graph().nodes.back().origin = std::make_shared<const whg1::Origin>(std::move(origin));
  return extents_.add(extent);
}

void Builder::amend(TensorId tensor,
                    const std::function<void(whg1::Operator&, whg1::Origin&)>& change) {
  whg1::Node& node = *std::ranges::lower_bound(
      graph_.graph().nodes, tensor, {}, [](const whg1::Node& one) { return one.outputs.front(); });
  whg1::Origin origin = *node.origin;
  change(node.op, origin);
  node.origin = std::make_shared<const whg1::Origin>(std::move(origin));
}

std::span<std::uint8_t> Builder::allocate(const Shape& factors) {
  budget_.spend(elements_of(factors));
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(elements_of(factors)));
  // Moving a vector leaves its elements where they are.
  const std::span<std::uint8_t> view(bytes);
  arrays_.own(std::move(bytes));
  return view;
}

whg1::IntArray Builder::array(std::span<const std::int64_t> values, whg1::Width least) {
  const whg1::Width width = whg1::smallest_width(values, least);
  const std::size_t size = size_of(width);
  const std::span<std::uint8_t> bytes =
      allocate({std::ssize(values), static_cast<std::int64_t>(size)});
  for (std::size_t i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * size], &values[i], size);
  return {bytes, width};
}

TensorId Builder::affine(TensorId x, std::int64_t multiplier,
                         std::span<const std::int64_t> biases) {
  whg1::Requant requant = no_scaling();
  if (multiplier != 1) {
    requant.multiplier_spread = whg1::Spread::shared;
    requant.multipliers = array({&multiplier, 1}, whg1::Width::i32);
  }
  if (!biases.empty()) {
    requant.bias_kind = whg1::BiasKind::post;
    requant.biases = array(biases, whg1::Width::i32);
  }
  return add(whg1::Rescale{requant}, {x}, extent(x));
}

Value Builder::offset_by(Value value, std::int64_t offset) {
  const std::int64_t added = std::exchange(value.offset, offset) - offset;
  if (added == 0) return value;
  for (Value::Part& part : value.parts) {
    const auto [known, is_new] = moved_.try_emplace({part.tensor, added});
    if (is_new) {
      const Extent same = extent(part.tensor);
      known->second =
          add(whg1::Add{}, {part.tensor, add(whg1::Fill{added}, {part.tensor}, same)}, same);
    }
    part.tensor = known->second;
  }
  return value;
}

void Builder::note_way_back(Value& value,
                            std::function<std::optional<Layout>(const Layout&)> step) {
  if (!value.way_back) return;
  const WayBack& last = ways_back_[*value.way_back];
  ways_back_.push_back({last.input, last.layout, value.way_back, std::move(step)});
  value.way_back = ways_back_.size() - 1;
}

Value Builder::stand_in(const Value& value, const Layout& layout) {
  is_void_ = true;
  return {value.shape,
          value.type,
          value.offset,
          {{add_input(layout, value.type, Source::cut), layout}}};
}

// An input is laid out anew only once.
std::optional<Value> Builder::retry_with_input_layout(const Value& value, const Layout& wanted) {
  if (!value.way_back || choices_.is_last_try) return std::nullopt;
  const WayBack* way = &ways_back_[*value.way_back];
  if (choices_.input_layouts.contains(way->input)) return std::nullopt;
  std::optional<Layout> layout = wanted;
  for (std::size_t steps = 0; way->previous; way = &ways_back_[*way->previous]) {
    layout = way->step(*layout);
    if (!layout || ++steps > longest_way_back) return std::nullopt;
  }
  learnt_.input_layouts.emplace(way->input, *layout);
  return stand_in(value, wanted);
}

void Builder::keep_input_layout(const Value& value) {
  if (!value.way_back || value.layout() == nullptr ||
      *value.layout() != natural_layout(value.shape))
    return;
  const WayBack& way = ways_back_[*value.way_back];
  learnt_.input_layouts.insert_or_assign(way.input, way.layout);
}

std::optional<Value> Builder::retry_with_cut(const Value& value, const Layout& wanted) {
  if (!value.rearranged_by || choices_.is_last_try) return std::nullopt;
  learnt_.cuts.emplace(
      value.rearranged_by->position,
      "it moves too many elements to other rows, columns or channels for a later operator");
  return stand_in(value, wanted);
}

bool Builder::take_ration(std::int64_t bytes) {
  if (bytes > ration_left()) return false;
  weights_moving_ += bytes;
  return true;
}

std::optional<Choices> Builder::next_choices() const {
  return is_void_ && !choices_.is_last_try ? std::optional(learnt_) : std::nullopt;
}

certifier::Foreign Builder::finish() && {
  whg1::Graph& graph = graph_.graph();
  // WHG1 needs a node and an output, which a model that only rearranges may not give.
  if (graph.nodes.empty()) affine(graph.inputs.at(0).tensor, 1);
  if (graph.outputs.empty()) graph.outputs.push_back(graph_.last());
  std::ranges::stable_partition(graph.nodes, [&](const whg1::Node& node) {
    return !is_behind_cut_[node.outputs.front().value];
  });
  whg1::Plan plan = plan_at_load(graph);
  for (TensorId id; id < plan.end_id(); ++id.value) {
    if (plan[id] != whg1::Size{narrow(extent(id).rows), narrow(extent(id).columns)})
      throw Bug(fmt::format("tensor {} has another size than the importer meant", id.value));
  }
  return {{std::move(graph), std::move(plan)}, std::move(arrays_)};
}

}  // namespace wai::importer
