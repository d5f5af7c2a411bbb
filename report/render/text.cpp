#include <fmt/format.h>

#include <algorithm>

#include "report/printable.hpp"
#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

using Row = std::vector<std::string>;

constexpr std::string_view bold = "1";
constexpr std::ptrdiff_t most_passes_beside_a_failure = 3;

std::string_view style_of(Outcome outcome) {
  return outcome.choose("1;32", "1;33", "1;31", "1;35");
}

std::string styled(std::string_view text, std::string_view style, Colour colour) {
  if (colour == Colour::none) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", style, printable(text));
}

// A line that would fill a screen goes on in the next, at the end of a sentence or clause.
std::string folded(std::string text) {
  constexpr std::size_t longest_line = 400;
  for (std::size_t start = 0; text.size() - start > longest_line;) {
    const std::string_view line = std::string_view(text).substr(start, longest_line);
    std::size_t end = std::string_view::npos;
    for (const std::string_view mark : {". ", "; ", ", "}) {
      if (end == std::string_view::npos) end = line.rfind(mark);
    }
    if (end == std::string_view::npos) break;
    text.insert(start + end + 1, "\n   ");
    start += end + 2;
  }
  return text;
}

std::string subject_text(const Subject& subject, Colour colour) {
  std::string out =
      fmt::format("{}: {}\n", styled(name_of(subject.outcome), style_of(subject.outcome), colour),
                  printable(subject.name));
  for (const Finding* finding : subject.shown) {
    out += "  - ";
    if (finding->outcome != subject.outcome) out += fmt::format("({}) ", name_of(finding->outcome));
    out += folded(printable(finding->message)) + '\n';
    const std::string details = details_of(*finding);
    if (!details.empty()) out += "      " + printable(details) + '\n';
  }
  if (subject.left_out != 0) out += "  " + left_out_sentence(subject.left_out) + '\n';
  for (const std::string_view remedy : subject.remedies) {
    out += "  " + styled(remedy, bold, colour) + '\n';
  }
  return out;
}

std::size_t characters_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }));
}

std::string table_text(const Section& section) {
  std::vector<Row> rows(1);
  for (const Column& column : section.columns) rows.front().push_back(column.title);
  rows.insert(rows.end(), section.rows.begin(), section.rows.end());
  std::vector<std::size_t> widths(section.columns.size());
  for (Row& row : rows) {
    row.resize(widths.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], characters_in(row[i]));
    }
  }
  std::string out;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters_in(row[i]), ' ');
      const bool is_number = section.columns[i].kind == Column::Kind::number;
      line += "  " + (is_number ? padding + row[i] : row[i] + padding);
    }
    out += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return out;
}

std::string section_text(const Section& section, Colour colour) {
  std::string out = section.title.empty() ? "" : styled(section.title, bold, colour) + '\n';
  for (const std::string& line : section.lines) out += "  " + folded(printable(line)) + '\n';
  return section.columns.empty() ? out : out + table_text(section);
}

}  // namespace

std::string render_text(const Report& report, const Rendering& how) {
  const Colour colour = how.colour;
  const std::string_view style = report.findings.empty() ? bold : style_of(report.outcome());
  std::string out = styled(report.headline, style, colour) + '\n';
  for (const Section& section : report.sections) {
    if (section.leads) out += '\n' + section_text(section, colour);
  }
  const Excerpt excerpt = excerpt_of(report);
  if (!excerpt.subjects.empty()) out += '\n';
  // Many passes in full would scroll a failure out of sight.
  const bool is_brief = report.outcome() != Outcome::holds &&
                        std::ranges::count(excerpt.subjects, Outcome::holds, &Subject::outcome) >
                            most_passes_beside_a_failure;
  for (const Subject& subject : excerpt.subjects) {
    const bool by_name = is_brief && !needs_attention(subject.worst());
    out += subject_text(by_name ? Subject{subject.name, subject.outcome} : subject, colour);
  }
  for (const std::string& sentence : excerpt.rest) out += sentence + '\n';
  for (const Section& section : report.sections) {
    if (!section.leads && !section.is_for_page) out += '\n' + section_text(section, colour);
  }
  if (!report.facts.empty()) out += '\n';
  for (const Fact& fact : report.facts) out += printable(fact.label + ": " + fact.value) + '\n';
  return out;
}

}  // namespace wai::report
