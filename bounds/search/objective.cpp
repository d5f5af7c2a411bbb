#include "bounds/search/objective.hpp"

#include <cmath>

#include "bounds/search/terms.hpp"

namespace wai::bounds {
namespace {

using whg1::Key;

constexpr double most_terms_ranked = 4e6;

// The middle, where the field is whole, and then the borders, where some taps drop out.
std::vector<std::int64_t> positions_to_try(std::int64_t side, std::int64_t middle,
                                           std::int64_t period, std::int64_t border) {
  std::vector<std::int64_t> positions;
  const auto add = [&](std::int64_t position) {
    if (position >= 0 && position < side &&
        std::ranges::find(positions, position) == positions.end())
      positions.push_back(position);
  };
  for (std::int64_t i = 0; i < period; ++i) add((middle + i) % side);
  for (std::int64_t i = 0; i < border; ++i) {
    add(i);
    add(side - 1 - i);
  }
  return positions;
}

class SumObjective {
 public:
  SumObjective(const SearchContext& context, const Geometry& geometry, const whg1::Node& node,
               const Goal& goal)
      : kernel_(Kernel::of(context.graph, node).value()),
        input_(node.inputs.front()),
        in_size_(geometry.plan[input_]),
        out_size_(geometry.plan[node.outputs.front()]),
        sign_(static_cast<double>(goal.direction)) {
    const Measure& measure = goal.measure;
    const auto is = [&](Key key) {
      return measure.kind == Measure::Kind::intermediate && measure.key == key;
    };
    const bool is_of_terms = measure.kind == Measure::Kind::terms;
    if (is_of_terms && measure.count != Measure::finished_sum) count_ = measure.count;
    if (is(kernel_.keys.acc)) count_ = Measure::all_terms;
    if (is(kernel_.keys.term)) count_ = 1;
    if (!count_ && !is_of_terms && !is(Key::rq_t) &&
        kernel_.requant->channel(goal.channel).multiplier < 0)
      sign_ = -sign_;
    offset_ = static_cast<double>(measure.offset);
    first_input_ = kernel_.first_input(goal.channel);
    for (std::uint32_t i = 0; i < kernel_.depth; ++i) {
      const Interval& x = context.proof.tensors[input_].at(first_input_ + i);
      ranges_.emplace_back(approximate(x.lo) + offset_, approximate(x.hi) + offset_);
    }
  }

  Objective best_near(Element middle, bool with_borders) const {
    const double affordable =
        std::sqrt(most_terms_ranked / static_cast<double>(kernel_.taps() * kernel_.depth));
    const auto most = static_cast<std::int64_t>(std::clamp(affordable, 2.0, 64.0));
    const auto positions = [&](std::int64_t side, std::int64_t from, const whg1::Axis& axis) {
      const std::int64_t period =
          kernel_.transposed ? std::min<std::int64_t>(axis.stride, most) : 1;
      return positions_to_try(side, from, period,
                              with_borders ? std::min<std::int64_t>(axis.kernel, most / 2) : 0);
    };
    std::optional<std::pair<double, Objective>> best;
    for (const std::int64_t y : positions(out_size_.height, middle.y, kernel_.rows)) {
      for (const std::int64_t x : positions(out_size_.width, middle.x, kernel_.columns)) {
        auto here = objective_and_potential({middle.channel, y, x});
        if (!best || here.first > best->first) best = std::move(here);
      }
    }
    return std::move(best.value().second);
  }

 private:
  std::pair<double, Objective> objective_and_potential(const Element& out) const {
    Objective objective{
        .tensor = input_, .positive_only = count_.has_value(), .offset = offset_, .output = out};
    for_each_term(kernel_, whole(in_size_), out,
                  [&](std::int64_t stored, const Element& in, bool inside) {
                    const double weight = sign_ * static_cast<double>(stored);
                    const auto [lo, hi] =
                        inside ? ranges_[in.channel - first_input_] : std::pair(offset_, offset_);
                    const double potential = std::max(weight * lo, weight * hi);
                    if (count_ ? potential > 0 : weight != 0)
                      objective.terms.push_back({in, inside ? weight : 0, potential});
                  });
    if (count_)
      objective.terms.resize(
          greatest_of(std::span(objective.terms), *count_, &Objective::Term::potential).size());
    double potential = 0;
    for (const Objective::Term& term : objective.terms) potential += term.potential;
    std::erase_if(objective.terms, [](const Objective::Term& term) { return term.weight == 0; });
    return {potential, std::move(objective)};
  }

  Kernel kernel_;
  TensorId input_;
  whg1::Size in_size_;
  whg1::Size out_size_;
  double sign_;
  std::optional<std::size_t> count_;  // nothing for the finished sum
  double offset_ = 0;
  std::uint32_t first_input_ = 0;
  std::vector<std::pair<double, double>> ranges_;
};

}  // namespace

double approximate(const Number& value) {
  constexpr std::uint32_t shift = 100;
  return value.is_small() ? static_cast<double>(value.small())
                          : std::ldexp(approximate(Arithmetic::shift_down(value, shift)), shift);
}

Window Objective::window() const {
  Window all;
  for (const Term& term : terms) all.include(term.element.y, term.element.x);
  return all;
}

TensorId output_of(const whg1::Graph& graph, const Measure& measure) {
  const bool of_node =
      measure.kind == Measure::Kind::intermediate || measure.kind == Measure::Kind::terms;
  if (measure.kind == Measure::Kind::scalar) return graph.inputs.front().tensor;
  return of_node ? graph.nodes[measure.node].outputs.front() : measure.tensor;
}

Objective objective_for(const SearchContext& context, const Geometry& geometry, const Goal& goal,
                        std::size_t attempt, Spot spot, RandomSource& random) {
  const TensorId output = output_of(context.graph, goal.measure);
  const auto about_the_middle = [&](std::int64_t side) {
    return (side - 1) / 2 +
           (spot == Spot::middle ? 0 : random.within({-(side - 1) / 4, (side + 2) / 4}));
  };
  const Element middle{goal.channel, about_the_middle(geometry.plan[output].height),
                       about_the_middle(geometry.plan[output].width)};
  const std::optional<NodeId> maker = context.makers[output];
  if (maker && Kernel::of(context.graph, context.graph.nodes[*maker])) {
    return SumObjective(context, geometry, context.graph.nodes[*maker], goal)
        .best_near(middle, spot != Spot::inner);
  }
  auto sign = static_cast<double>(goal.direction);
  Stage stage = Stage::result;
  if (const Key key = goal.measure.key; goal.measure.kind == Measure::Kind::intermediate &&
                                        key != Key::rq_p && key != Key::rq_q && key != Key::rq_y) {
    stage = Stage::operands;
    // Any other intermediate may rise or fall with its operand.
    if (key != Key::rq_t && key != Key::mul_p && attempt % 2 == 1) sign = -sign;
  }
  return {.tensor = output, .stage = stage, .terms = {{middle, sign}}, .output = middle};
}

}  // namespace wai::bounds
