#include "certifier/conditions/figures.hpp"

namespace wai::audit {
namespace {

using report::Figure;
using Other = Figure::Other;

// Nothing for what a node has a figure of already.
std::optional<Other> figure_for(const Cause& cause) {
  static constexpr auto by_rule = std::to_array<std::pair<report::Rule, Other>>({
      {rules::activation, Other::activation},
      {rules::weight, Other::weight},
      {rules::partial, Other::partial},
      {rules::bias, Other::bias},
      {rules::multiplier, Other::multiplier},
      {rules::requant_input, Other::requant_input},
      {rules::requant_product, Other::requant_product},
      {rules::requant_output, Other::requant_output},
      {rules::stored, Other::stored},
      {rules::check_policy, Other::checked},
      {rules::parameter, Other::parameter},
  });
  for (const auto& [rule, other] : by_rule) {
    if (rule.name == cause.rule.name) return other;
  }
  // An input that is too wide is none of the node's own results.
  if (cause.key == "scalar") return Other::scalar;
  return cause.key == "tensor" ? std::optional(Other::tensor) : std::nullopt;
}

struct Excess {
  Limit limit;
  Interval proved;
  std::optional<Interval> attained;
  bool may_move = false;  // by any offset
};

struct ExcessOf {
  std::optional<Excess> operator()(const OneOf<reason::Reached, reason::Unproved> auto& one) const {
    const auto* all = std::get_if<quantity::OffsetActivations>(&one.what);
    return {{one.limit, one.proved, one.attained, all != nullptr && !all->is_padded}};
  }
  std::optional<Excess> operator()(const reason::Constant& one) const {
    return {{one.limit, one.values, one.values}};
  }
  std::optional<Excess> operator()(const reason::StatedWeights& one) const {
    return {{one.limit, Interval::of_width(one.bits), {}}};
  }
  std::optional<Excess> operator()(const reason::UnfitOperands& one) const {
    return {{one.activation, hull(one.x, one.y), {}}};
  }
  std::optional<Excess> operator()(const reason::NoEqualPair& one) const {
    const Interval own = Interval::point(one.own.multiplier);
    return one.multipliers ? std::optional<Excess>({*one.multipliers, own, own}) : std::nullopt;
  }
  std::optional<Excess> operator()(
      const OneOf<reason::RoundsOtherwise, reason::RoundingsNotCompared> auto& one) const {
    if (!one.two.shortened) return std::nullopt;
    const Interval own = Interval::point(one.two.scale.multiplier);
    return {{Limit(with_zero(Interval::point(one.two.shortened->multiplier))), own, own}};
  }
  // Any other is about no width, or about a sum, which has its figure.
  std::optional<Excess> operator()(const auto& /*other*/) const { return std::nullopt; }
};

// Unless the target rescales otherwise, its value is the model's own.
void complete(Figure& figure, std::span<const Figure> own) {
  for (const auto& [other, key] : {std::pair(Other::requant_input, Key::rq_t),
                                   {Other::requant_product, Key::rq_p},
                                   {Other::requant_output, Key::rq_q}}) {
    const auto same = std::ranges::find(own, Figure{key}.of, &Figure::of);
    if (figure.of != Figure{other}.of || same == own.end() || !figure.proved ||
        same->proved != figure.proved)
      continue;
    figure.certified = same->certified;
    figure.attained = same->attained;
  }
}

void put(report::NodeFigures& node, const Figure& figure) {
  const auto same = std::ranges::find(node.figures, figure.name(), &Figure::name);
  if (same == node.figures.end()) return node.figures.push_back(figure);
  if (same->fits) *same = figure;
}

}  // namespace

Judgement met_within(const Quantity& what, const Limit& limit, const Interval& proved) {
  Judgement judgement = Judgement::met();
  const std::optional<Other> other = figure_for(cause_of(what));
  if (other && other != Other::tensor && other != Other::scalar && other != Other::checked)
    judgement.figures.push_back(figure_against(*other, limit, proved));
  return judgement;
}

void add_judged_figures(report::NodeFigures& node, const Judgement& judgement,
                        const GraphFacts& facts) {
  const std::size_t own = node.figures.size();
  for (const Figure& figure : judgement.figures) put(node, figure);
  for (const Objection& objection : judgement.objections) {
    const std::optional<Other> other = figure_for(objection.cause);
    const std::optional<Excess> excess = std::visit(ExcessOf(), objection.reasons.front());
    if (!other || !excess || excess->limit.admits(excess->proved)) continue;
    Figure figure = figure_against(*other, excess->limit, excess->proved);
    figure.attained = excess->attained;
    if (excess->may_move) figure.scale = Figure::Scale::offset;
    put(node, figure);
  }
  for (Figure& figure : std::span(node.figures).subspan(own)) {
    // A certificate alone proves nothing.
    if (facts.model == nullptr) std::swap(figure.certified, figure.proved);
    if (!figure.attained) complete(figure, std::span(node.figures).first(own));
  }
  if (!judgement.holds() && node.lead().fits)
    node.other_cause = judgement.objections.at(0).cause.rule.name;
}

}  // namespace wai::audit
