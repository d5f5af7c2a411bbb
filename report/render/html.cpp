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

std::string cell_anchor(std::size_t position) { return fmt::format("c{}", position); }

std::string table_html(const Section& section, std::span<const Cell> matrix) {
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
  auto position = section.cells.begin();
  for (const auto& row : section.rows) {
    out += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (i == 0 || position == section.cells.end()) {
        out += cell("td", i, row[i]);
        continue;
      }
      out += fmt::format(R"(<td><a class="cell {}" href="#{}">{}</a></td>)",
                         name_of(matrix[*position].audit->outcome()), cell_anchor(*position),
                         markup_text(row[i]));
      ++position;
    }
    out += "</tr>\n";
  }
  return out + "</tbody>\n</table></div>\n";
}

std::string section_html(const Section& section, std::span<const Cell> matrix) {
  std::string out = section.title.empty() ? "" : element("h2", section.title);
  for (const std::string& line : section.lines) out += element("p", line);
  return section.columns.empty() ? out : out + table_html(section, matrix);
}

// The policy makes a browser refuse any script or fetch, should one ever slip through.
std::string head_html(const Report& report) {
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}<style>{}</style>
</head>
)",
      element("title", report.title.empty() ? "wai-certify " + report.command : report.title),
      html_style);
}

std::string sections_html(const Report& report, const std::function<bool(const Section&)>& is_due) {
  std::string out;
  for (const Section& section : report.sections) {
    if (!section.charted && is_due(section)) out += section_html(section, report.matrix);
  }
  return out;
}

// All that a reader needs comes first, and fills the first sheet in print. `anchor` starts its ids.
std::string body_html(const Report& report, const std::string& anchor) {
  const auto anchor_of = [&](std::size_t chart) { return fmt::format("{}g{}", anchor, chart); };
  std::string out = "<div class=\"finding\">\n";
  if (report.judges)
    out += fmt::format("<p class=\"outcome {0}\">{0}</p>\n", name_of(report.outcome()));
  out += element(anchor.empty() ? "h1" : "h2", report.headline);
  out += sections_html(report, &Section::leads);
  for (std::size_t i = 0; i < report.charts.size(); ++i)
    out += chart_html(report.charts[i], anchor_of(i));
  out += terms_html(report.charts);
  // Each cell has its own findings.
  const Excerpt excerpt = report.matrix.empty() ? excerpt_of(report) : Excerpt();
  for (const Subject& subject : excerpt.subjects) out += subject_html(subject);
  for (const std::string& sentence : excerpt.rest) out += element("p", sentence);
  out += "<dl>\n";
  for (const Fact& fact : report.facts)
    out += element("dt", fact.label) + element("dd", fact.value);
  out +=
      "</dl>\n" + sections_html(report, [](const Section& one) { return !one.leads; }) + "</div>\n";
  for (std::size_t i = 0; i < report.charts.size(); ++i) {
    out += "<section class=\"nodes\">" +
           element("h2", "Nodes of " + graph_words(report.charts[i].graph)) +
           nodes_html(report.charts[i], anchor_of(i), report.findings) + "</section>\n";
  }
  if (!report.matrix.empty()) out += "<section class=\"nodes\">" + element("h2", "Each audit");
  for (std::size_t i = 0; i < report.matrix.size(); ++i) {
    const Cell& cell = report.matrix[i];
    out += fmt::format(
        "<details class=\"audit\"><summary>{0} on {1}: <b class=\"cell {2}\">{2}</b></summary><div "
        "id=\"{3}\">{4}</div></details>\n",
        markup_text(cell.model), markup_text(cell.target), name_of(cell.audit->outcome()),
        cell_anchor(i), body_html(*cell.audit, cell_anchor(i)));
  }
  return report.matrix.empty() ? out : out + "</section>\n";
}

}  // namespace

std::string render_html(const Report& report, const Rendering& /*how*/) {
  return head_html(report) + "<body>\n" + body_html(report, "") + "</body>\n</html>\n";
}

}  // namespace wai::report
