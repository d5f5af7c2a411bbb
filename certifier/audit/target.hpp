// A description of some hardware's integer arithmetic. What is absent is unstated.
#pragma once

#include <set>

#include "bounds/profile.hpp"
#include "certifier/audit/rounding.hpp"
#include "certifier/json/document.hpp"

namespace wai::audit {

// One entry of a mode's "requant".
struct RequantUnit {
  std::optional<Limit> multiplier;
  std::optional<Range> shift;  // within 0 to 127
  std::vector<Rounding> roundings;
  std::optional<Limit> input;
  std::optional<Limit> output;
  std::optional<std::int64_t> input_pow2;
};

struct Mode {
  struct Partial {
    std::size_t terms;
    Limit range;
  };

  std::optional<Limit> activation;
  std::optional<Limit> weight;
  std::optional<Limit> accumulator;
  std::optional<Limit> bias;
  bool wraps = false;
  bool bias_after = false;
  std::optional<std::int64_t> weight_abs_sum;
  std::optional<Partial> partial;
  bool software_requant = false;
  std::vector<RequantUnit> requant;

  // "z8 × s8 → s32"
  std::string title() const;
};

struct KernelLimits {
  std::optional<std::int64_t> kernel;
  std::optional<std::int64_t> kernel_height;
  std::optional<std::int64_t> kernel_area;
  std::optional<std::int64_t> stride;
  std::optional<std::int64_t> transposed_stride;
};

struct Target {
  std::string name;
  std::string source;
  std::string sha256;  // of its file
  // Set for acc32 and acc64, which have none of what follows.
  std::optional<bounds::Profile> profile;

  std::vector<Mode> modes;
  std::optional<Limit> tensor;  // never set with software_operators
  KernelLimits limits;
  bool software_operators = false;
  std::set<std::string_view> supported;
  std::set<std::string_view> unsupported;
};

// Throws a Refusal with a JSON pointer. A member "profile" names one of the standard's profiles.
Target read_target(const json::Value& root);

}  // namespace wai::audit
