#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/render/excerpt.hpp"
#include "report/render/html_chart.hpp"
#include "report/render/html_style.hpp"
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
  if (subject.left_out != 0) out += element("li", left_out_sentence(subject.left_out));
  out += "</ul>\n";
  for (const std::string_view remedy : subject.remedies) out += element("p", remedy);
  return out + "</section>\n";
}

std::string table_html(const Section& section) {
  const auto cell = [&](std::string_view tag, std::size_t column, std::string_view text) {
    const bool is_number =
        column < section.columns.size() && section.columns[column].kind == Column::Kind::number;
    return fmt::format("<{0}{1}>{2}</{0}>", tag, is_number ? " class=\"number\"" : "",
                       markup_text(text));
  };
  std::string out = "<div class=\"wide\"><table>\n<thead><tr>";
  for (std::size_t i = 0; i < section.columns.size(); ++i)
    out += cell("th", i, section.columns[i].title);
  out += "</tr></thead>\n<tbody>\n";
  for (const auto& row : section.rows) {
    out += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) out += cell("td", i, row[i]);
    out += "</tr>\n";
  }
  return out + "</tbody>\n</table></div>\n";
}

std::string section_html(const Section& section) {
  std::string out = section.title.empty() ? "" : element("h2", section.title);
  for (const std::string& line : section.lines) out += element("p", line);
  return section.columns.empty() ? out : out + table_html(section);
}

// The policy makes a browser refuse any script or fetch, should one ever slip through.
std::string head_html(const Report& report) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}<style>{}</style>
</head>
)",
                     element("title", "wai-certify " + report.command), html_style);
}

std::string anchor_of(std::size_t chart) { return fmt::format("g{}", chart); }

}  // namespace

std::string render_html(const Report& report, const Rendering& /*how*/) {
  std::string out = head_html(report) + "<body>\n";
  if (report.judges)
    out += fmt::format("<p class=\"outcome {0}\">{0}</p>\n", name_of(report.outcome()));
  out += element("h1", report.headline);
  for (const Section& section : report.sections) {
    if (section.leads) out += section_html(section);
  }
  for (std::size_t i = 0; i < report.charts.size(); ++i)
    out += chart_html(report.charts[i], anchor_of(i));
  const Excerpt excerpt = excerpt_of(report);
  for (const Subject& subject : excerpt.subjects) out += subject_html(subject);
  for (const std::string& sentence : excerpt.rest) out += element("p", sentence);
  for (const Section& section : report.sections) {
    if (!section.charted && !section.leads) out += section_html(section);
  }
  for (std::size_t i = 0; i < report.charts.size(); ++i) {
    out += element("h2", "Nodes of " + graph_words(report.charts[i].graph)) +
           nodes_html(report.charts[i], anchor_of(i), report.findings);
  }
  out += "<dl>\n";
  for (const Fact& fact : report.facts)
    out += element("dt", fact.label) + element("dd", fact.value);
  return out + "</dl>\n</body>\n</html>\n";
}

}  // namespace wai::report
