#include "certifier/kit/inputs.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "bounds/search/gradient_ascent.hpp"

namespace wai::kit {
namespace {

using bounds::RandomSource;

// In about nanoseconds.
constexpr double most_decode_work = 3e9;
constexpr double most_ascent_work = 6e7;
constexpr double most_ascent_steps = 120;
constexpr double most_value_work = 6e7;
constexpr double most_value_rounds = 16;

constexpr std::size_t most_outputs_covered = 8;

// A kit records every value of a decode, in the plain evaluator.
bool is_affordable(const bounds::Geometry& geometry) {
  constexpr UInt128 most_operations = 1'000'000'000;
  return std::isfinite(geometry.work) && geometry.cost.operations <= most_operations;
}

// Up to 1/2^k of the range's length away, for k from 1 to `finest`.
class Offsets {
 public:
  Offsets(Range range, std::size_t finest, RandomSource& random)
      : range_(range),
        most_(static_cast<std::int64_t>((Int128{range.hi} - range.lo) >>
                                        (1 + random.below(finest)))) {}

  std::int64_t from(std::int64_t value, RandomSource& random) const {
    return static_cast<std::int64_t>(
        std::clamp<Int128>(Int128{value} + random.within({-most_, most_}), range_.lo, range_.hi));
  }

 private:
  Range range_;
  std::int64_t most_;
};

// A graph may declare far more than real inputs use, and then its outputs saturate on most of that.
Range likely_part_of(Range range, RandomSource& random) {
  constexpr std::uint32_t always_used = 9;
  const std::uint32_t bits = Interval::of(range).bits().value;
  if (bits <= always_used || random.one_in(3)) return range;
  const Int128 zero = bounds::nearest(0, range);
  const Int128 reach = Int128{1} << random.below(bits);
  return range_of(clamped({zero - reach, zero + reach}, Interval::of(range)));
}

void fill_with_texture(whg1::Tensor& tensor, Range range, RandomSource& random) {
  const Offsets of_channels(range, 3, random);
  const Offsets of_areas(range, 4, random);
  const Offsets noise(range, 12, random);
  const auto side = [&](std::uint32_t whole) {
    return std::max<std::size_t>(whole >> random.below(std::bit_width(whole)), 1);
  };
  const std::size_t rows = side(tensor.size.height);
  const std::size_t columns = side(tensor.size.width);
  const std::int64_t level =
      random.one_in(2) ? random.within(range) : std::midpoint(range.lo, range.hi);
  const std::uint64_t seed = random.next();
  const bool is_grey = random.one_in(2);
  for (std::size_t channel = 0, i = 0; channel < tensor.channels; ++channel) {
    const std::int64_t own = of_channels.from(level, random);
    for (std::size_t place = 0; place < tensor.plane(); ++place) {
      const std::size_t area = place / tensor.size.width / rows * tensor.size.width +
                               place % tensor.size.width / columns;
      RandomSource of_area(seed + area + (is_grey ? 0 : channel * tensor.plane()));
      tensor.data[i++] = noise.from(of_areas.from(own, of_area), random);
    }
  }
}

// Keeps the terms of two neighbouring input channels, at one place, that can add up to the most.
void keep_one_pair(bounds::Objective& objective, std::uint32_t first_input) {
  const auto pair_of = [&](const bounds::Objective::Term& term) {
    return std::tuple((term.element.channel - first_input) / 2, term.element.y, term.element.x);
  };
  std::map<decltype(pair_of({})), double> potentials;
  for (const auto& term : objective.terms) potentials[pair_of(term)] += term.potential;
  const auto best =
      std::ranges::max_element(potentials, {}, [](const auto& one) { return one.second; });
  std::erase_if(objective.terms, [&](const auto& term) { return pair_of(term) != best->first; });
}

}  // namespace

bounds::Geometry choose_geometry(const whg1::Graph& graph, std::optional<whg1::Size> size) {
  const bounds::Effort unlimited;
  const bounds::Geometries geometries(graph, unlimited);
  if (geometries.empty() || !is_affordable(geometries.at_most({}, 0)))
    throw Refusal(
        graph.is_imported()
            ? "a kit's decode may take at most 10^9 operations and 512 MiB, and this model's takes "
              "more; export it with a smaller input, or compare single inputs with `wai-certify "
              "run --expect`"
            : "no input size was found at which it can be decoded within 10^9 operations");
  if (size) {
    const std::optional<bounds::Geometry> geometry = geometries.planned(*size);
    if (geometry && geometry->plan[graph.inputs.front().tensor] == *size &&
        is_affordable(*geometry))
      return *geometry;
    const auto size_at = [&](bounds::Geometries::SizeIndex index) {
      const whg1::Size own =
          geometries.at_most(index, most_decode_work).plan[graph.inputs.front().tensor];
      return fmt::format("{}x{}", own.height, own.width);
    };
    throw Refusal(fmt::format(
        "it cannot be decoded at the size {}x{} within its own limits and 10^9 operations; "
        "the sizes that were found to serve run from {} to {}",
        size->height, size->width, size_at({}), size_at(geometries.top())));
  }
  if (graph.sized()) return geometries.at_most(geometries.top(), most_decode_work);
  const bounds::Makers makers = bounds::makers_of(graph);
  bounds::Geometries::SizeIndex index;
  const std::set outputs(graph.outputs.begin(), graph.outputs.end());
  for (const TensorId output :
       outputs | std::views::reverse | std::views::take(most_outputs_covered))
    index = covering(graph, makers, geometries, output, index);
  // Where the taps of a conv_transpose overlap, the middle element may have fewer than its
  // neighbour.
  const bool overlaps = std::ranges::any_of(graph.nodes, [](const whg1::Node& node) {
    const auto* op = std::get_if<whg1::ConvTranspose>(&node.op);
    return op != nullptr &&
           (op->rows.kernel > op->rows.stride || op->columns.kernel > op->columns.stride);
  });
  if (overlaps) index = {index.height + 1, index.width + 1};
  return geometries.at_most(index, most_decode_work);
}

Inputs::Inputs(const Simulator& simulator, const audit::GraphFacts& facts,
               bounds::Geometry geometry, std::size_t decodes, const bounds::Effort& effort)
    : graph_(simulator.graph()),
      facts_(facts),
      effort_(effort),
      geometry_(std::move(geometry)),
      decodes_(decodes),
      data_inputs_(bounds::data_inputs(graph_)),
      geometries_(graph_, effort),
      makers_(bounds::makers_of(graph_)),
      checked_(bounds::may_be_refused(graph_, facts.certified.nodes)),
      context_{graph_, facts.proved, makers_, checked_} {}

double Inputs::work() const { return geometry_.work * static_cast<double>(decodes_); }

whg1::ScalarValues Inputs::random_scalars(RandomSource& random) const {
  whg1::ScalarValues scalars = geometry_.scalars;
  for (ScalarId id; id < scalars.end_id(); ++id.value) {
    const Range range = graph_.scalars[id];
    if (!geometries_.shapes(id))
      scalars[id] = random.one_in(2) ? random.within(range) : random.near(scalars[id], range);
  }
  return scalars;
}

Sequence Inputs::patterned(bounds::Pattern pattern, RandomSource& random) const {
  Sequence sequence;
  while (sequence.size() < decodes_)
    sequence.emplace_back(request_of(graph_, geometry_, pattern, random)).scalars =
        random_scalars(random);
  return sequence;
}

Sequence Inputs::with_plain_scalars(Sequence sequence) const {
  for (whg1::Request& request : sequence) request.scalars = geometry_.scalars;
  return sequence;
}

Sequence Inputs::textured(RandomSource& random) const {
  Sequence sequence = patterned(bounds::Pattern::zero, random);
  for (whg1::Request& request : sequence) {
    for (std::size_t k = 0; k < request.inputs.size(); ++k)
      fill_with_texture(request.inputs[k], likely_part_of(range_of(k), random), random);
  }
  return sequence;
}

Sequence Inputs::varied(Sequence sequence, const Sequence& other, RandomSource& random) const {
  const std::size_t decode = random.below(decodes_);
  const std::size_t input = random.below(data_inputs_.size());
  whg1::Tensor& tensor = sequence[decode].inputs[input];
  if (random.one_in(2)) {
    const std::size_t count =
        1 + (tensor.data.size() >> (2 + random.below(std::bit_width(tensor.data.size()))));
    for (std::size_t i = 0; i < count; ++i) {
      std::int64_t& value = tensor.data[random.below(tensor.data.size())];
      value = random.near(value, range_of(input));
    }
    return sequence;
  }
  const auto part = [&](std::size_t whole) {
    const std::size_t length = random.one_in(3) ? whole : 1 + random.below(whole);
    const auto first = static_cast<std::int64_t>(random.below(whole - length + 1));
    return Range{first, first + static_cast<std::int64_t>(length) - 1};
  };
  const Range channels = part(tensor.channels);
  const Range rows = part(tensor.size.height);
  const Range columns = part(tensor.size.width);
  for (std::size_t i = 0; i < tensor.data.size(); ++i) {
    if (channels.holds(i / tensor.plane()) && rows.holds(i % tensor.plane() / tensor.size.width) &&
        columns.holds(i % tensor.size.width))
      tensor.data[i] = other[decode].inputs[input].data[i];
  }
  return sequence;
}

bounds::Objective Inputs::objective_of(const Fault& fault, const Risk& risk,
                                       RandomSource& random) const {
  const NodeId id = fault.node.value();
  const whg1::Node& node = graph_.nodes[id];
  const auto* pairs = std::get_if<fault::Partial>(&fault.kind);
  bounds::Measure measure = bounds::Measure::of(id, whg1::Key::rq_t);
  if (pairs != nullptr)
    measure =
        bounds::Measure::of_terms(id, bounds::Measure::all_terms, offset_at(graph_, node, *pairs));
  if (std::holds_alternative<fault::Policy>(fault.kind)) {
    measure = std::holds_alternative<whg1::Clamp>(node.op)
                  ? bounds::Measure::after_policy(node.inputs.front())
                  : bounds::Measure::before_policy(node.outputs.front());
  }
  bounds::Objective objective =
      objective_for(context_, geometry_, {measure, risk.channel, risk.direction}, 0,
                    random.one_in(2) ? bounds::Spot::anywhere : bounds::Spot::inner, random);
  if (pairs != nullptr)
    keep_one_pair(objective, bounds::Kernel::of(graph_, node).value().first_input(risk.channel));
  // A sum that saturates on its way is wrong at the end if the later terms bring it back.
  const auto* accumulator = std::get_if<fault::Accumulator>(&fault.kind);
  if (accumulator != nullptr && accumulator->adding.order == Adding::Order::weights) {
    const std::size_t later = random.below(objective.terms.size() / 2 + 1);
    for (auto& term : std::span(objective.terms).last(later)) term.weight = -term.weight;
  }
  return objective;
}

Sequence Inputs::aimed(const Fault& fault, const Risk& risk, Sequence sequence,
                       RandomSource& random, double& work) {
  bounds::Geometry geometry = geometry_;
  geometry.scalars = sequence.front().scalars;
  const auto wanted = wanted_by(fault, risk.channel, geometry.scalars, facts_);
  // Only an extreme sum is too long for a float32.
  if (wanted && !(std::holds_alternative<fault::Float32>(fault.kind) && random.one_in(2))) {
    const bounds::Watch watch{.nodes = {wanted->measure.node, {wanted->measure.node.value + 1}},
                              .wanted = {{wanted->measure.node, &*wanted}}};
    const double allowed = std::min(most_value_work, most_value_rounds * geometry.work);
    work += std::max(allowed, 2 * geometry.work);
    const bounds::Evidence found =
        search_value(*wanted, {context_, watch, effort_, kernels_, geometry, 1 + random.below(4),
                               allowed, RandomSource(random.next())});
    for (const bounds::Observation& seen : found.wanted_seen(wanted->measure, risk.channel))
      std::ranges::fill(sequence, seen.trial->request());
    return sequence;
  }
  bounds::Surrogate surrogate(context_, geometry, objective_of(fault, risk, random), kernels_);
  const double allowed = std::min(most_ascent_work, most_ascent_steps * surrogate.work());
  work += allowed;
  const std::vector<std::int64_t> values =
      gradient_ascent(surrogate, allowed, random, effort_).values;
  for (whg1::Request& request : std::span(sequence).subspan(random.below(decodes_))) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bounds::Variable& variable = surrogate.variables()[i];
      request.inputs[variable.input].data[variable.index] = values[i];
    }
  }
  return sequence;
}

}  // namespace wai::kit
