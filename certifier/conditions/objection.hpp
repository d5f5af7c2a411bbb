// Why a condition is not met, as data. Only audit/wording.cpp makes sentences of it.
#pragma once

#include "bounds/search/evidence.hpp"
#include "certifier/target/target.hpp"
#include "report/report.hpp"

namespace wai::audit {

using whg1::Key;

// Each description also serves as the cause in a report's headline.
namespace rules {
using report::Rule;
constexpr Rule exact{"exact", "every condition of the target is met"};
constexpr Rule target{"target", "the model meets every condition of the target"};
constexpr Rule rewrite{"rewrite", "the claim holds only if the compiler rewrites the model"};
constexpr Rule nothing_claimed{"nothing-claimed",
                               "no node of the model is inside the target's claim"};
constexpr Rule accumulator{"accumulator", "a sum overflows the accumulator"};
constexpr Rule headroom{"headroom", "an accumulator has fewer bits to spare than are asked for"};
constexpr Rule activation{"activation", "the activations do not fit the multiplier's operand"};
constexpr Rule weight{"weight", "a weight is too large"};
constexpr Rule weight_abs_sum{"weight-abs-sum", "one channel's weights add up to too much"};
constexpr Rule partial{"partial", "a few products overflow where they are first added"};
constexpr Rule bias{"bias", "a bias is too large"};
constexpr Rule multiplier{"multiplier", "a multiplier and its shift cannot be represented"};
constexpr Rule rounding{"rounding", "the target rounds to a different result"};
constexpr Rule requant_input{"requant-input", "a value is too large to be rescaled"};
constexpr Rule requant_product{"requant-product", "a value times its multiplier is too large"};
constexpr Rule requant_output{"requant-output", "a rescaled value is too large"};
constexpr Rule stored{"stored", "an output is too large for the kernel to write"};
constexpr Rule tensor{"tensor", "a tensor's values overflow"};
constexpr Rule intermediate{"intermediate", "an intermediate value overflows"};
constexpr Rule check_policy{"check-policy", "a range check refuses an input"};
constexpr Rule parameter{"parameter", "a parameter is too large for the profile"};
constexpr Rule kernel_limit{"kernel-limit",
                            "a sum's kernel, stride, channels or terms pass a limit"};
constexpr Rule unsupported{"unsupported-operator", "an operator is not supported"};
constexpr Rule unstated{"unstated", "the target does not state something that the model needs"};
constexpr Rule saturated{"saturated", "the bounds pass ±2^255 and prove nothing"};
constexpr Rule time_limit{"time-limit", "the time ran out"};
constexpr Rule needs_model{"needs-model", "the certificate does not say enough without the model"};
constexpr Rule unverified{"unverified",
                          "the certificate's intervals cannot be verified without the model"};

}  // namespace rules

// What must lie within a limit.
// clang-format off
namespace quantity {
struct Intermediate { Key key; };
// In a mode's accumulator. It has `bias`, if that is not the model's.
struct Sum { Key key; Number offset; bool is_finished; std::optional<Number> bias; };
struct FewProducts { std::size_t count; Number offset; };
struct Activation {};
struct OffsetActivations { bool is_padded; };  // which may all be moved by one constant
struct Padding {};
struct Weights {};
struct Result {};
struct CheckedResult {};
struct Stored { TensorId tensor; whg1::Policy policy; bool is_input; };
// By a sum's kernel, which applies that node and adds that zero point.
struct Written { std::optional<NodeId> clamp; std::int64_t zero_point = 0; };
struct Scalar { ScalarId id; };
struct Parameter { std::string key; };
struct PreBias { std::optional<std::int64_t> before_rewrite; };
struct PostBias {};
struct Multiplier {};
struct RequantInput { Number lowered; std::optional<std::uint32_t> at_shift; };
struct RequantProduct { Scale scale; bool has_constant; };
struct RequantOutput {};
struct BeforeZeroPoint { std::int64_t zero_point; };

using Any = std::variant<Intermediate, Sum, FewProducts, Activation, OffsetActivations, Padding,
                         Weights, Result, CheckedResult, Stored, Written, Scalar, Parameter,
                         PreBias, PostBias, Multiplier, RequantInput, RequantProduct, RequantOutput,
                         BeforeZeroPoint>;
}  // namespace quantity
using Quantity = quantity::Any;

// What a certificate does not hold.
enum class Missing : std::uint8_t { requantisation, post_bias, weights, weight_sums, kernel,
mode,
origins
};
// What a refutation rests on, and no decode has shown.
enum class Doubt : std::uint8_t { software_may_add_bias, offset_may_be_less, may_be_constant,
                                  operands_may_move, clipping_may_not_show, may_be_clipped_first,
inner_step_may_cancel
};

namespace reason {
struct Reached { Quantity what; Limit limit; Interval proved; Interval attained; };
struct Unproved { Quantity what; Limit limit; Interval proved; std::optional<Interval> attained; };
struct Constant { Quantity what; Limit limit; Interval values; };
struct StatedParameter { std::string key; };
struct StatedWeights { Limit limit; Bits bits; };
struct PastMaximum { TargetMember member; Number value; std::int64_t most; };
struct UnlistedStride { whg1::Size stride; std::vector<whg1::Size> allowed; };
struct Clipped { Reached sum; Number rest; Number own; Number other; };  // with both results
struct UnfitOperands { Interval x; Interval y; Limit activation; Limit weight; };
struct NoEqualPair { Scale own; std::optional<Scale> shortened; std::optional<Limit> multipliers;
                     Range shifts; bool tried_equal_pairs; };
struct RoundsOtherwise { TwoRoundings two; Number t; bool is_reached; };
struct InnerStepDiffers { TwoRoundings two; };
struct UnknownTie { TwoRoundings two; Number t; };
struct RoundingsNotCompared { TwoRoundings two; bool is_out_of_time; };
struct NotForProducts { TargetMember member; };
struct UnlistedTable {};
struct UnstatedDivision {};
struct NoMode { NodeKind kind; };
struct Unsupported { std::string_view op; };
struct Unlisted { std::string_view op; };
struct Unstated { TargetMember member; };
struct NeedsModel { Missing missing; };
struct Saturated {};
struct OutOfTime {};

using Any = std::variant<Reached, Unproved, Constant, StatedParameter, StatedWeights, PastMaximum,
                         UnlistedStride, Clipped, UnfitOperands, NoEqualPair, RoundsOtherwise,
                         UnknownTie, RoundingsNotCompared, NotForProducts, NoMode, Unsupported,
                         Unlisted, Unstated, NeedsModel, Saturated, OutOfTime, UnlistedTable, UnstatedDivision,
                         InnerStepDiffers>;
}  // namespace reason
using Reason = reason::Any;
// clang-format on

// A finding's rule and key. Reasons with one cause make one finding.
struct Cause {
  report::Rule rule;
  std::string key{};

  bool operator==(const Cause&) const = default;
};

Cause cause_of(const Quantity& what);
Cause cause_of(const Reason& reason);

// The data's way through a node.
enum class Stage : std::uint8_t { limits, operands, sum, bias, requantisation, stored, other };

Stage stage_of(const Cause& cause);

// A value that a witness shows.
struct Shown {
  std::string key;
  bounds::Observation observation;
  std::optional<NodeId> node{};  // whose trace has it, if that is not the judged one
};

// What a wider accumulator would have to hold.
struct SumNeeds {
  Limit limit;
  Interval sum;
  Interval terms;  // the same without the bias
  Interval term;
};

struct Objection {
  Cause cause;
  std::vector<Reason> reasons;  // at least one; a refutation has one for each alternative
  std::vector<Shown> shown{};
  Number severity{};  // of two channels with one cause, the more severe is quoted
  std::vector<Reason> against_other_entries{};  // of "requant", which cannot take the multiplier
  std::set<Doubt> doubts{};
  std::optional<SumNeeds> sum_needs{};
  std::optional<std::uint32_t> channel{};  // the one that the reasons speak of
  std::uint64_t channels = 1;              // that have the same cause
  std::set<std::size_t> modes{};
  std::map<std::size_t, report::Rule> modes_that_fail_sooner{};
};

// Whether narrower tensors could answer it. They cannot change a constant or a rounding.
bool is_about_range(const Objection& objection);

}  // namespace wai::audit
