#include "certifier/audit/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wai::audit {
namespace {

using fmt::format;

class Clauses {
 public:
  void add(std::string clause) { clauses_.push_back(std::move(clause)); }
  void add(TargetMember member, const std::optional<Limit>& limit) {
    if (limit) add(format("{} {}", name_of(member), limit->text()));
  }
  void add(const ShapeLimits& limits) {
    for (const auto& [member, most] : limits.most) add(format("{} ≤ {}", name_of(member), most));
    for (const whg1::Size& stride : limits.transposed_strides)
      add(format("transposed stride {}×{}", stride.height, stride.width));
  }
  void add_names(const auto& named) {
    std::vector<std::string_view> names;
    for (const auto one : named) names.push_back(name_of(one));
    if (!names.empty()) add(format("{}", fmt::join(names, " or ")));
  }
  std::string text() const { return fmt::to_string(fmt::join(clauses_, ", ")); }

 private:
  std::vector<std::string> clauses_;
};

std::string requantisation_of(const Mode& mode) {
  std::vector<std::string> units;
  for (const RequantUnit& unit : mode.requant) {
    Clauses clauses;
    clauses.add(TargetMember::multiplier, unit.multiplier);
    if (unit.multiplier_rounded) clauses.add("shortened if wider");
    if (unit.shift) clauses.add(format("shift {} to {}", unit.shift->lo, unit.shift->hi));
    clauses.add_names(unit.roundings);
    clauses.add(TargetMember::input, unit.input);
    if (unit.input_pow2) clauses.add(format("|input| below 2^(shift{:+})", *unit.input_pow2));
    clauses.add(TargetMember::product, unit.product);
    clauses.add(TargetMember::output, unit.output);
    units.push_back(clauses.text());
  }
  return units.empty() ? (mode.software_requant ? "in software" : "not stated")
                       : fmt::to_string(fmt::join(units, "; or "));
}

std::string further_limits_of(const Mode& mode) {
  Clauses clauses;
  clauses.add_names(mode.kinds);
  clauses.add(TargetMember::bias, mode.bias);
  if (mode.bias_after) clauses.add("added after the sum");
  if (mode.overflow)
    clauses.add(mode.overflow == Overflow::wrap ? "the sum wraps" : "the sum saturates");
  if (mode.partial)
    clauses.add(format("{} products in {}", mode.partial->terms, mode.partial->range.text()));
  if (mode.weight_abs_sum) clauses.add(format("sum of |weights| ≤ {}", *mode.weight_abs_sum));
  clauses.add(TargetMember::stored, mode.stored);
  clauses.add(mode.limits);
  return clauses.text();
}

}  // namespace

report::Section description_of(const Target& target) {
  report::Section section{.title = "The target " + target.name, .is_for_page = true};
  if (target.profile) {
    section.lines = {format(
        "It is the standard's profile {}: {} bits for each tensor and accumulator, and {} for a "
        "product with a multiplier.",
        name_of(*target.profile), allowed_bits(*target.profile, whg1::WidthClass::tensor).value,
        allowed_bits(*target.profile, whg1::WidthClass::product).value)};
    return section;
  }
  if (target.is_own_interpreter) {
    section.lines = {
        "These kernels take the file's own operands and roundings. They sum in 32 bits, or in 64 "
        "for 16-bit data with a 64-bit bias."};
    return section;
  }
  Clauses clauses;
  clauses.add(TargetMember::tensor, target.tensor);
  clauses.add(target.limits);
  if (!target.unsupported.empty())
    clauses.add(format("no {}", fmt::join(target.unsupported, " or ")));
  section.lines = {
      "sN is a signed range of N bits and uN an unsigned one; zN is any 2^N neighbouring values "
      "that hold 0." +
      (clauses.text().empty() ? "" : format(" In every mode: {}.", clauses.text()))};
  section.columns = {{"mode", report::Column::Kind::number},
                     {"operands → sum"},
                     {"requantisation"},
                     {"kinds of node, and further limits"}};
  std::map<std::string, std::size_t> first_with;
  for (const Mode& mode : target.modes) {
    const std::string own = requantisation_of(mode);
    const auto [first, is_new] = first_with.emplace(own, mode.index + 1);
    section.rows.push_back(
        {std::to_string(mode.index + 1), mode.title(),
         is_new || mode.requant.empty() ? own : format("as mode {}", first->second),
         further_limits_of(mode)});
  }
  return section;
}

}  // namespace wai::audit
