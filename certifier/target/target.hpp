// target/ describes some hardware's integer arithmetic; what a description leaves out is unstated.
// Start here. target.cpp has the one table of a target file's members. limit.hpp and rounding.hpp
// have a target's arithmetic on single values, and difference.hpp finds where that parts from the
// model's. targets/ has the built-in files.
#pragma once

#include <map>
#include <set>

#include "bounds/profile.hpp"
#include "certifier/set/kinds.hpp"
#include "certifier/target/rounding.hpp"

namespace wai::audit {

// clang-format off
enum class TargetMember : std::uint8_t {
  name, source, assumptions, modes, by_type, tensor, limits, operators,
  kinds, activation, weight, accumulator, bias, overflow, bias_after, weight_abs_sum, partial,
  requant, stored, mode_limits,
  multiplier, multiplier_rounded, shift, rounding, input, input_pow2, product, output,
  kernel, kernel_height, kernel_area, stride, transposed_stride, channels, terms,
};
// clang-format on

// All but `other` are sums: a conv or a conv_transpose.
enum class NodeKind : std::uint8_t { matrix, dense, depthwise, grouped, transposed, other };
constexpr std::array<std::string_view, 6> node_kind_names{"matrix",  "dense",      "depthwise",
                                                          "grouped", "transposed", "other"};

inline std::string_view name_of(NodeKind kind) {
  return node_kind_names.at(static_cast<std::size_t>(kind));
}

// What the accumulator does with a sum that leaves its range.
enum class Overflow : std::uint8_t { wrap, saturate };

// The members of one "limits".
struct ShapeLimits {
  std::map<TargetMember, std::int64_t> most;
  std::vector<whg1::Size> transposed_strides;  // the only ones allowed, if any is listed

  bool states(TargetMember member) const;
};

// One entry of a mode's "requant".
struct RequantUnit {
  std::optional<Limit> multiplier;
  bool multiplier_rounded = false;
  std::optional<Range> shift;  // within 0 to 127
  std::vector<Rounding> roundings;
  std::optional<Limit> input;
  std::optional<Limit> product;
  std::optional<Limit> output;
  std::optional<std::int64_t> input_pow2;
};

struct Mode {
  struct Partial {
    std::size_t terms;
    Limit range;
  };

  std::size_t index = 0;     // in the target
  std::set<NodeKind> kinds;  // all, if it is empty
  std::optional<Limit> activation;
  std::optional<Limit> weight;
  std::optional<Limit> accumulator;
  std::optional<Limit> bias;
  std::optional<Overflow> overflow;
  bool bias_after = false;
  std::optional<std::int64_t> weight_abs_sum;
  std::optional<Partial> partial;
  bool software_requant = false;
  bool judges_bias_alone = false;  // although it has no `requant`. No file sets it
  std::vector<RequantUnit> requant;
  std::optional<Limit> stored;
  ShapeLimits limits;

  bool is_for(NodeKind kind) const { return kinds.empty() || kinds.contains(kind); }
  bool is_for_sums() const { return kinds != std::set{NodeKind::other}; }
  // "z8 × s8 → s32"
  std::string title() const;
};

constexpr std::uint32_t most_headroom = Limit::most_bits - 1;

struct Target {
  std::string name;
  std::string source;
  std::vector<std::string> assumptions;
  std::string argument;                        // that names it after --target
  std::string sha256;                          // of its file
  std::set<std::string_view> unstated_limits;  // optional members that are left out somewhere
  // False to ask whether a model runs as it stands. No file sets it.
  bool allows_rewrites = true;
  // It is the interpreter that the model's own format has, and its modes do not count. No file sets
  // it.
  bool is_own_interpreter = false;
  // It is read for a model whose format defines only its sums in integers. No file sets it.
  bool judges_only_sums = false;
  // The bits that each accumulator must have to spare, and those that it has lost in the target
  // that tests this. No file sets them.
  Bits headroom;
  Bits narrowed_by;
  // Set for acc32 and acc64, which have none of what follows.
  std::optional<bounds::Profile> profile;

  std::vector<Mode> modes;
  bool by_type = false;
  std::optional<Limit> tensor;  // never set with software_operators
  ShapeLimits limits;
  bool software_operators = false;
  std::set<std::string_view> supported;
  std::set<std::string_view> unsupported;

  // It holds on this target if it has the headroom.
  Target narrowed() const;
  // With all that follows a sum and its bias left to software.
  Target for_sums_alone() const;
  std::vector<const Mode*> modes_for(NodeKind kind) const;
  // The limit on a node's intermediate, if the target sets one apart from its modes.
  std::optional<Limit> limit_on(whg1::Key key) const;
  // The same for tensors, and for results before their policy.
  std::optional<Limit> limit_on_tensors() const;
};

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
