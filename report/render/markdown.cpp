#include <fmt/format.h>

#include <algorithm>

#include "report/printable.hpp"
#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

enum class Place : std::uint8_t { prose, table };

// GitHub takes a comment of 65,536 characters at most, and a workflow may add a few.
constexpr std::size_t comment_bytes = 64'000;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string code_span(std::string_view plain, Place place = Place::prose) {
  if (plain.empty()) return "";
  const std::string text = printable(plain);
  std::size_t longest_run = 0;
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
  }
  return fmt::format("{0}{1}{2}{1}{0}", std::string(longest_run + 1, '`'),
                     longest_run != 0 || text.front() == ' ' ? " " : "",
                     place == Place::table ? replaced(text, "|", "\\|") : text);
}

// GitHub makes links, mentions and emoji of these even when they are escaped.
bool needs_code_span(std::string_view word) {
  return contains(word, "@") || contains(word, "#") || contains(word, "://") ||
         contains(word, "www.") || std::ranges::count(word, ':') > 1;
}

std::string escaped_word(std::string_view word) {
  std::string out;
  for (const char c : word) {
    if (contains("\\`*_[]|~$", {&c, 1})) out += '\\';
    out += c;
  }
  return replaced(replaced(replaced(out, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string inline_text(std::string_view plain, Place place = Place::prose) {
  const std::string text = printable(plain);
  std::string out;
  for (std::size_t start = text.find_first_not_of(' '); start < text.size();) {
    const std::size_t end = std::min(text.find(' ', start), text.size());
    const std::string_view word = std::string_view(text).substr(start, end - start);
    out += needs_code_span(word) ? code_span(word, place) : escaped_word(word);
    if (end < text.size()) out += ' ';
    start = end + 1;
  }
  return out;
}

// At the start of a block, "- ", "+ ", "1. " and "1) " would open a list.
std::string block_text(std::string_view plain) {
  std::string text = inline_text(plain);
  const std::size_t mark = text.find_first_not_of("0123456789");
  if (mark != std::string::npos && contains(mark == 0 ? "-+=" : ".)", {&text[mark], 1})) {
    text.insert(mark, 1, '\\');
  }
  return text;
}

std::string subject_text(const Subject& subject) {
  std::string out =
      fmt::format("\n**{}**: {}\n\n", name_of(subject.outcome), code_span(subject.name));
  for (const Finding* finding : subject.shown) {
    out += "- ";
    if (finding->outcome != subject.outcome) out += fmt::format("({}) ", name_of(finding->outcome));
    out += block_text(finding->message);
    const std::string details = details_of(*finding);
    out += details.empty() ? "\n" : fmt::format(" ({})\n", code_span(details));
  }
  if (subject.left_out != 0) out += "- " + left_out_sentence(subject.left_out) + '\n';
  for (const std::string_view remedy : subject.remedies) out += '\n' + code_span(remedy) + '\n';
  return out;
}

std::string markdown_table(const Section& section) {
  std::string titles = "\n|";
  std::string rule = "\n|";
  for (const Column& column : section.columns) {
    titles += fmt::format(" {} |", inline_text(column.title, Place::table));
    rule += column.kind == Column::Kind::number ? "--:|" : "---|";
  }
  std::string out = titles + rule + '\n';
  for (const auto& row : section.rows) {
    for (const std::string& cell : row) out += "| " + inline_text(cell, Place::table) + ' ';
    out += "|\n";
  }
  return out;
}

std::string section_text(const Section& section) {
  std::string out = section.title.empty() ? "" : "\n### " + inline_text(section.title) + '\n';
  for (const std::string& line : section.lines) out += '\n' + block_text(line) + '\n';
  return section.columns.empty() ? out : out + markdown_table(section);
}

// The whole lines that fit, and a count of the others.
std::string within(std::string text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  const std::size_t end = text.rfind('\n', bytes) + 1;
  const auto lines =
      static_cast<std::size_t>(std::ranges::count(std::string_view(text).substr(end), '\n'));
  text.resize(end);
  return text +
         fmt::format("\n… and {}; --format json has them all\n", counted(lines, "more line"));
}

}  // namespace

std::string render_markdown(const Report& report, const Rendering& /*how*/) {
  std::string first = "## " + inline_text(report.headline) + '\n';
  std::string findings;
  std::string notes;
  std::string last;
  const Excerpt excerpt = excerpt_of(report);
  for (const Subject& subject : excerpt.subjects) findings += subject_text(subject);
  for (const std::string& sentence : excerpt.rest) findings += '\n' + sentence + '\n';
  for (const Section& section : report.sections) {
    if (!section.is_for_page)
      (section.leads ? first : (section.is_in_every_format ? notes : last)) +=
          section_text(section);
  }
  if (!report.facts.empty()) last += "\n---\n\n";
  for (const Fact& fact : report.facts) {
    last += fmt::format("- {}: {}\n", block_text(fact.label), code_span(fact.value));
  }
  std::string out;
  const std::array parts{&first, &findings, &notes, &last};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    // Each later part keeps a share.
    std::size_t taken = out.size();
    for (const std::string* later : std::span(parts).subspan(i + 1))
      taken += std::min(later->size(), comment_bytes / (parts.size() + 1));
    out += report.judges ? within(*parts.at(i), comment_bytes - taken) : *parts.at(i);
  }
  return out;
}

}  // namespace wai::report
