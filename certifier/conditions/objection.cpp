#include "certifier/conditions/objection.hpp"

namespace wai::audit {
namespace {

std::string key_of(const auto& named) { return std::string(name_of(named)); }

struct CauseOf {
  Cause operator()(const quantity::Intermediate& one) const {
    return {is_accumulator(one.key) ? rules::accumulator : rules::intermediate, key_of(one.key)};
  }
  Cause operator()(const quantity::Sum& sum) const {
    return {rules::accumulator,
            sum.offset != 0 && !sum.is_finished ? "offset.acc" : key_of(sum.key)};
  }
  Cause operator()(const quantity::FewProducts&) const { return {rules::partial, "partial"}; }
  Cause operator()(const OneOf<quantity::Activation, quantity::OffsetActivations, quantity::Padding,
                               reason::UnfitOperands> auto&) const {
    return {rules::activation, "activation"};
  }
  Cause operator()(const OneOf<quantity::Weights, reason::StatedWeights> auto&) const {
    return {rules::weight, "weight"};
  }
  Cause operator()(const quantity::Result&) const { return {rules::tensor, "result"}; }
  Cause operator()(const quantity::CheckedResult&) const { return {rules::check_policy, "result"}; }
  Cause operator()(const quantity::Stored&) const { return {rules::tensor, "tensor"}; }
  Cause operator()(const quantity::Written&) const { return {rules::stored, "tensor"}; }
  Cause operator()(const quantity::Scalar&) const { return {rules::tensor, "scalar"}; }
  Cause operator()(const OneOf<quantity::Parameter, reason::StatedParameter> auto& one) const {
    return {rules::parameter, one.key};
  }
  Cause operator()(const OneOf<quantity::PreBias, quantity::PostBias> auto&) const {
    return {rules::bias, "rq.b"};
  }
  Cause operator()(const OneOf<quantity::Multiplier, reason::NoEqualPair> auto&) const {
    return {rules::multiplier, "rq.m"};
  }
  Cause operator()(const quantity::RequantInput&) const { return {rules::requant_input, "rq.t"}; }
  Cause operator()(const quantity::RequantProduct&) const {
    return {rules::requant_product, "rq.p"};
  }
  Cause operator()(const quantity::RequantOutput&) const { return {rules::requant_output, "rq.q"}; }
  Cause operator()(const quantity::BeforeZeroPoint&) const {
    return {rules::requant_output, "rq.y"};
  }

  Cause operator()(
      const OneOf<reason::Reached, reason::Unproved, reason::Constant> auto& one) const {
    return cause_of(one.what);
  }
  Cause operator()(const reason::PastMaximum& one) const {
    return {
        one.member == TargetMember::weight_abs_sum ? rules::weight_abs_sum : rules::kernel_limit,
        key_of(one.member)};
  }
  Cause operator()(const reason::UnlistedStride&) const {
    return {rules::kernel_limit, key_of(TargetMember::transposed_stride)};
  }
  Cause operator()(const reason::Clipped& one) const { return (*this)(one.sum); }
  Cause operator()(
      const OneOf<reason::RoundsOtherwise, reason::RoundingsNotCompared> auto& one) const {
    return {one.two.shortened && one.two.rounds_alike() ? rules::multiplier : rules::rounding,
            "rq.t"};
  }
  Cause operator()(const OneOf<reason::UnknownTie, reason::InnerStepDiffers> auto&) const {
    return {rules::rounding, "rq.t"};
  }
  Cause operator()(const reason::NoMode&) const {
    return {rules::unstated, key_of(TargetMember::modes)};
  }
  Cause operator()(const reason::Unsupported&) const { return {rules::unsupported}; }
  Cause operator()(const reason::UnstatedDivision&) const {
    return {rules::unstated, key_of(TargetMember::requant)};
  }
  Cause operator()(const OneOf<reason::Unlisted, reason::UnlistedTable> auto&) const {
    return {rules::unstated, "operators"};
  }
  Cause operator()(const OneOf<reason::Unstated, reason::NotForProducts> auto& one) const {
    return {rules::unstated, key_of(one.member)};
  }
  Cause operator()(const reason::NeedsModel&) const { return {rules::needs_model}; }
  Cause operator()(const reason::Saturated&) const { return {rules::saturated}; }
  Cause operator()(const reason::OutOfTime&) const { return {rules::time_limit}; }
};

}  // namespace

Cause cause_of(const Quantity& what) { return std::visit(CauseOf(), what); }
Cause cause_of(const Reason& reason) { return std::visit(CauseOf(), reason); }

Stage stage_of(const Cause& cause) {
  static constexpr auto stages = std::to_array<std::pair<report::Rule, Stage>>({
      {rules::unsupported, Stage::limits},
      {rules::kernel_limit, Stage::limits},
      {rules::activation, Stage::operands},
      {rules::weight, Stage::operands},
      {rules::weight_abs_sum, Stage::operands},
      {rules::partial, Stage::sum},
      {rules::accumulator, Stage::sum},
      {rules::bias, Stage::bias},
      {rules::multiplier, Stage::requantisation},
      {rules::rounding, Stage::requantisation},
      {rules::requant_input, Stage::requantisation},
      {rules::requant_product, Stage::requantisation},
      {rules::requant_output, Stage::requantisation},
      {rules::stored, Stage::stored},
  });
  for (const auto& [rule, stage] : stages) {
    if (rule.name == cause.rule.name) return stage;
  }
  return Stage::other;
}

bool is_about_range(const Objection& objection) {
  static constexpr std::array about_ranges{
      rules::accumulator,     rules::activation,     rules::partial,  rules::requant_input,
      rules::requant_product, rules::requant_output, rules::stored,   rules::tensor,
      rules::intermediate,    rules::check_policy,   rules::saturated};
  if (objection.doubts.contains(Doubt::offset_may_be_less)) return true;
  return std::ranges::count(about_ranges, objection.cause.rule) != 0 &&
         objection.cause != cause_of(Quantity(quantity::Scalar{})) &&
         !std::holds_alternative<reason::Constant>(objection.reasons.front());
}

}  // namespace wai::audit
