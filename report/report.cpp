#include "report/report.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::report {

Finding finding_of(const Refusal& refusal, const Rule& rule) {
  Finding finding{
      .rule = rule, .outcome = Outcome::error, .file = refusal.file, .message = refusal.detail()};
  if (!refusal.pointer.empty()) finding.pointer = refusal.pointer;
  if (refusal.position) finding.line = refusal.position->line;
  return finding;
}

std::string worst_in_brief(std::span<const Finding> findings, const Rule& preferred) {
  const Finding& worst = *std::ranges::max_element(findings, {}, [&](const Finding& one) {
    return std::pair(one.outcome, one.rule == preferred);
  });
  // An audit's headline names its model.
  return shortened(
      worst.target ? worst.message : shortened(worst.subject_name(), 100) + ": " + worst.message,
      280);
}

bool all_hold(std::span<const Finding> findings) {
  return std::ranges::all_of(findings,
                             [](const auto& one) { return one.outcome == Outcome::holds; });
}

std::size_t count_conditions(std::span<const Finding> findings, const Rule& rule) {
  return static_cast<std::size_t>(std::ranges::count_if(
      findings, [&](const Finding& one) { return one.rule == rule && one.is_condition; }));
}

bool any_fails(std::span<const Finding> findings) {
  return std::ranges::any_of(findings,
                             [](const auto& one) { return one.outcome >= Outcome::fails; });
}

void Report::add_notes(std::string_view heading, std::vector<std::string> lines) {
  if (!lines.empty())
    sections.push_back(
        {.title = std::string(heading), .lines = std::move(lines), .is_in_every_format = true});
}

std::string Samples::words() const {
  return fmt::format("{} of {} differ{}", differing, counted(values, "output value"),
                     largest == 0 ? "" : fmt::format(", by at most {}", largest));
}

std::string Samples::words_with_share(std::string_view noun) const {
  return fmt::format("{} of {} ({:.3g}%) differ, by at most {}", differing, counted(values, noun),
                     100 * static_cast<double>(differing) / static_cast<double>(values), largest);
}

Outcome Report::outcome() const {
  if (findings.empty()) return judges ? Outcome::error : Outcome::holds;
  return std::ranges::max_element(findings, {}, &Finding::outcome)->outcome;
}

}  // namespace wai::report
