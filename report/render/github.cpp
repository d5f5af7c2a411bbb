#include <fmt/format.h>

#include <map>

#include "report/printable.hpp"
#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

// A step shows no more, and drops the rest in silence.
constexpr std::size_t annotations_per_level = 10;

std::string as_data(std::string_view text) {
  return printable(replaced(replaced(replaced(text, "%", "%25"), "\r", "%0D"), "\n", "%0A"));
}

std::string as_property(std::string_view text) {
  return replaced(replaced(as_data(text), ":", "%3A"), ",", "%2C");
}

// The runner takes "::" at the start of a line, and "##[" anywhere in it, for a command.
std::string log_line(const Report& report, std::string_view text) {
  return fmt::format("wai-certify {}: {}\n", report.command,
                     replaced(printable(text), "##[", "##\\["));
}

std::string_view level_of(const Finding& finding) {
  return finding.outcome.choose("notice", "warning", "error", "error");
}

std::string annotation(const Finding& finding, const Rendering& how) {
  std::string out = fmt::format("::{} ", level_of(finding));
  if (!finding.file.empty()) {
    out += fmt::format("file={},line={},", as_property(how.repository_path(finding.file)),
                       finding.line.value_or(1));
  }
  out += "title=" + as_property(fmt::format("wai-certify {}", finding.rule.name));
  std::string_view separator = "::";
  for (const std::string& line : lines_of(finding)) {
    out.append(separator).append(as_data(line));
    separator = "%0A";
  }
  return out + '\n';
}

}  // namespace

std::string render_github(const Report& report, const Rendering& how) {
  std::string out = log_line(report, report.headline);
  const Excerpt excerpt = excerpt_of(report);
  std::map<std::string_view, std::size_t> counts;
  const auto add = [&](const Subject& subject, const Finding* finding) {
    if (!needs_attention(finding)) return;
    out += ++counts[level_of(*finding)] <= annotations_per_level
               ? annotation(*finding, how)
               : log_line(report, fmt::format("{}: {}", subject.name, finding->message));
  };
  for (const Subject& subject : excerpt.subjects) add(subject, subject.worst());
  for (const Subject& subject : excerpt.subjects) {
    for (const Finding* finding : subject.shown) {
      if (finding != subject.worst()) add(subject, finding);
    }
    if (subject.left_out == 0 || subject.outcome == Outcome::holds) continue;
    out +=
        log_line(report, fmt::format("{}: {}", subject.name, left_out_sentence(subject.left_out)));
  }
  for (const auto& [level, count] : counts) {
    if (count <= annotations_per_level) continue;
    out += log_line(
        report, fmt::format("… and {} in this log only, because a step shows {} of each level",
                            counted(count - annotations_per_level, fmt::format("more {}", level)),
                            annotations_per_level));
  }
  for (const std::string& sentence : excerpt.rest) out += log_line(report, sentence);
  for (const std::string& line : essential_lines(report)) out += log_line(report, line);
  return out;
}

}  // namespace wai::report
