#include <fmt/core.h>

#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, markup_text(text));
}

std::string subject_html(const Subject& subject) {
  std::string out = fmt::format("<section class=\"{0}\">\n<h2>{0}: {1}</h2>\n<ul>\n",
                                name_of(subject.outcome), markup_text(subject.name));
  for (const Finding* finding : subject.shown) {
    out += "<li>";
    if (finding->outcome != subject.outcome) out += fmt::format("({}) ", name_of(finding->outcome));
    out += markup_text(finding->message);
    const std::string details = details_of(*finding);
    if (!details.empty()) out += "<br>" + element("code", details);
    out += "</li>\n";
  }
  if (subject.left_out != 0) out += element("li", left_out_sentence(subject));
  out += "</ul>\n";
  for (const std::string_view remedy : subject.remedies) out += element("p", remedy);
  return out + "</section>\n";
}

std::string table_html(const Section& section) {
  std::string out = "<table>\n<thead><tr>\n";
  for (const Column& column : section.columns) out += element("th", column.title);
  out += "</tr></thead>\n<tbody>\n";
  for (const auto& row : section.rows) {
    out += "<tr>\n";
    for (const std::string& cell : row) out += element("td", cell);
    out += "</tr>\n";
  }
  return out + "</tbody>\n</table>\n";
}

std::string section_html(const Section& section) {
  std::string out = section.title.empty() ? "" : element("h2", section.title);
  for (const std::string& line : section.lines) out += element("p", line);
  return section.columns.empty() ? out : out + table_html(section);
}

}  // namespace

std::string render_html(const Report& report) {
  std::string out = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n";
  out += element("title", "wai-certify " + report.command) + "</head>\n<body>\n";
  out += element("h1", report.headline);
  const Excerpt excerpt = excerpt_of(report);
  for (const Subject& subject : excerpt.subjects) out += subject_html(subject);
  for (const std::string& sentence : excerpt.rest) out += element("p", sentence);
  for (const Section& section : report.sections) out += section_html(section);
  out += "<dl>\n";
  for (const Fact& fact : report.facts)
    out += element("dt", fact.label) + element("dd", fact.value);
  return out + "</dl>\n</body>\n</html>\n";
}

}  // namespace wai::report
