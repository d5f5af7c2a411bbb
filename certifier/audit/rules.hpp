// The audit's kinds of finding. Each description also serves as the cause in a report's headline.
#pragma once

#include "report/report.hpp"

namespace wai::audit::rules {

using report::Rule;

constexpr Rule exact{"exact", "every condition of the target is met"};
constexpr Rule accumulator{"accumulator", "a sum overflows the accumulator"};
constexpr Rule activation{"activation", "the activations do not fit the multiplier's operand"};
constexpr Rule weight{"weight", "a weight is too large"};
constexpr Rule weight_abs_sum{"weight-abs-sum", "one channel's weights add up to too much"};
constexpr Rule partial{"partial", "a few products overflow where they are first added"};
constexpr Rule bias{"bias", "a bias is too large"};
constexpr Rule multiplier{"multiplier", "a multiplier and its shift cannot be represented"};
constexpr Rule rounding{"rounding", "the target rounds to a different result"};
constexpr Rule requant_input{"requant-input", "a value is too large to be rescaled"};
constexpr Rule requant_output{"requant-output", "a rescaled value is too large"};
constexpr Rule tensor{"tensor", "a tensor's values overflow"};
constexpr Rule intermediate{"intermediate", "an intermediate value overflows"};
constexpr Rule check_policy{"check-policy", "a range check refuses an input"};
constexpr Rule parameter{"parameter", "a parameter is too large for the profile"};
constexpr Rule kernel_limit{"kernel-limit", "a kernel or stride is too large"};
constexpr Rule unsupported{"unsupported-operator", "an operator is not supported"};
constexpr Rule unstated{"unstated", "the target does not state something that the model needs"};
constexpr Rule saturated{"saturated", "the bounds pass ±2^255 and prove nothing"};
constexpr Rule time_limit{"time-limit", "the time ran out"};
constexpr Rule needs_model{"needs-model", "the certificate does not say enough without the model"};
constexpr Rule unverified{"unverified",
                          "the certificate's intervals cannot be verified without the model"};

}  // namespace wai::audit::rules
