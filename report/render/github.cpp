#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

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

std::string annotation(const Finding& finding) {
  std::string out = finding.outcome.choose("::notice ", "::warning ", "::error ", "::error ");
  if (!finding.file.empty()) {
    out +=
        fmt::format("file={},line={},", as_property(plain_path(finding)), finding.line.value_or(1));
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

std::string render_github(const Report& report, const Rendering& /*how*/) {
  std::string out;
  const Excerpt excerpt = excerpt_of(report);
  for (const Subject& subject : excerpt.subjects) {
    for (const Finding* finding : subject.shown) {
      if (finding->outcome != Outcome::holds || finding->is_condition) out += annotation(*finding);
    }
    if (subject.left_out == 0 || subject.outcome == Outcome::holds) continue;
    out += log_line(report, fmt::format("{}: {}", subject.name, left_out_sentence(subject)));
  }
  for (const std::string& sentence : excerpt.rest) out += log_line(report, sentence);
  for (const std::string& line : essential_lines(report)) out += log_line(report, line);
  return out + log_line(report, report.headline);
}

}  // namespace wai::report
