// target/ describes some hardware's integer arithmetic; what a description leaves out is unstated.
// Start here. target.cpp has the one table of a target file's members, limit.hpp and rounding.hpp
// have a target's arithmetic on single values, and targets/ has the built-in files.
#pragma once

#include <set>

#include "bounds/profile.hpp"
#include "certifier/set/kinds.hpp"
#include "certifier/target/rounding.hpp"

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
  std::string sha256;                          // of its file
  std::set<std::string_view> unstated_limits;  // optional members that are left out somewhere
  // Set for acc32 and acc64, which have none of what follows.
  std::optional<bounds::Profile> profile;

  std::vector<Mode> modes;
  std::optional<Limit> tensor;  // never set with software_operators
  KernelLimits limits;
  bool software_operators = false;
  std::set<std::string_view> supported;
  std::set<std::string_view> unsupported;

  // The limit on a node's intermediate, if the target sets one apart from its modes.
  std::optional<Limit> limit_on(whg1::Key key) const;
  // The same for tensors, and for results before their policy.
  std::optional<Limit> limit_on_tensors() const;
};

// clang-format off
enum class TargetMember : std::uint8_t {
  name, source, modes, tensor, limits, operators,
  activation, weight, accumulator, bias, overflow, bias_after, weight_abs_sum, partial, requant,
  multiplier, shift, rounding, input, input_pow2, output,
  kernel, kernel_height, kernel_area, stride, transposed_stride,
};
// clang-format on

struct TargetMemberRow {
  enum class Owner : std::uint8_t { target, mode, requant, limits };
  enum class Absence : std::uint8_t { changes_nothing, sets_no_limit, leaves_undetermined };

  TargetMember member;
  std::string_view name;
  Owner owner;
  Absence absence;
  // Into the target, or into its last mode or that mode's last entry.
  void (*read)(const json::Value&, Target&);
};

std::span<const TargetMemberRow> target_members();
std::string_view name_of(TargetMember member);

// Throws a Refusal with a JSON pointer. A member "profile" names one of the standard's profiles.
Target read_target(const json::Value& root);
// The same, with the file's digest and with its name in any Refusal.
Target read_target(const certifier::File& file);

}  // namespace wai::audit
