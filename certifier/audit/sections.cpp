#include "certifier/audit/sections.hpp"

#include <fmt/core.h>

#include "certifier/spelling.hpp"

namespace wai::audit {
namespace {

using report::Column;

constexpr std::array<std::string_view, 7> rewrite_descriptions{
    "An equal multiplier and shift, (m * 2^k, s + k)",
    "Roundings that agree, since the product is exact or never negative",
    "Floor as half_up, with the pre bias lowered",
    "Another rounding that gives the same results over the proved interval",
    "No requantisation for a channel whose result never changes",
    "A stride of 1 where the output has one position",
    "Activations offset by a constant, which the bias takes off again",
};

std::vector<std::string_view> optional_members_left_out(const Target& target) {
  std::vector<std::string_view> left_out;
  const auto note = [&](std::string_view member, bool stated) {
    if (!stated && std::ranges::find(left_out, member) == left_out.end())
      left_out.push_back(member);
  };
  for (const Mode& mode : target.modes) {
    note("weight_abs_sum", mode.weight_abs_sum.has_value());
    note("partial", mode.partial.has_value());
    for (const RequantUnit& unit : mode.requant) {
      note("input", unit.input.has_value());
      note("input_pow2", unit.input_pow2.has_value());
      note("output", unit.output.has_value());
    }
  }
  const KernelLimits& limits = target.limits;
  note("kernel", limits.kernel || limits.kernel_area);
  note("stride", limits.stride.has_value());
  note("transposed_stride", limits.transposed_stride.has_value());
  return left_out;
}

}  // namespace

report::Section headroom_section(const report::Chart& chart) {
  const auto number = [](const char* title) { return Column{title, Column::Kind::number}; };
  report::Section section{.title = "Headroom in graph " + chart.graph + ", in bits",
                          .columns = {number("node"),
                                      {"operator"},
                                      {"value"},
                                      number("attained"),
                                      number("proved"),
                                      number("certified"),
                                      number("limit"),
                                      number("headroom"),
                                      {"outcome"}},
                          .charted = true};
  for (const report::NodeFigures& node : chart.nodes) {
    const report::Figure& lead = node.lead();
    section.rows.push_back({std::to_string(node.id.value), node.op, lead.key,
                            report::bits_text(lead.attained), report::bits_text(lead.proved),
                            report::bits_text(lead.certified),
                            lead.limit ? std::to_string(lead.limit->value) : "-",
                            lead.limit ? std::to_string(lead.headroom()) : "-", node.outcome});
  }
  return section;
}

report::Section rewrites_section(
    const std::map<Rewrite, std::vector<std::string>>& nodes_by_rewrite) {
  constexpr std::size_t most_named = 24;
  report::Section section{"Rewrites used"};
  for (const auto& [rewrite, nodes] : nodes_by_rewrite) {
    const std::vector<std::string_view> named(
        nodes.begin(),
        nodes.begin() + static_cast<std::ptrdiff_t>(std::min(nodes.size(), most_named)));
    section.lines.push_back(fmt::format(
        "{}: node{} {}{}.", rewrite_descriptions.at(static_cast<std::size_t>(rewrite)),
        nodes.size() == 1 ? "" : "s", certifier::listed(named),
        nodes.size() > most_named ? fmt::format(" and {} more", nodes.size() - most_named) : ""));
  }
  section.lines.emplace_back(
      section.lines.empty()
          ? "None, at the nodes that hold."
          : "Those nodes hold only if the vendor's compiler makes the same rewrites.");
  return section;
}

report::Section not_checked_section(const Target& target) {
  report::Section section{
      "What was not checked",
      {"No hardware was run: the answer is relative to the target's description.",
       "Splitting a sum or an operand was not tried."}};
  if (target.profile) return section;
  if (target.software_operators)
    section.lines.emplace_back(
        "The target leaves every operator but the convolutions, and the range of tensors, to "
        "software.");
  if (std::ranges::any_of(target.modes, &Mode::software_requant))
    section.lines.emplace_back("The target leaves bias and requantisation to software.");
  if (const auto left_out = optional_members_left_out(target); !left_out.empty()) {
    section.lines.push_back(
        fmt::format("Limits that the target leaves unstated, in whole or in part: {}.",
                    certifier::listed(left_out)));
  }
  return section;
}

}  // namespace wai::audit
