#include "report/render/html_chart.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <tuple>

#include "report/printable.hpp"
#include "report/render/excerpt.hpp"

namespace wai::report {
namespace {

// More would be thinner than a pixel or two on a phone, so neighbours then share a column.
constexpr std::size_t most_columns = 64;
constexpr std::size_t most_labels = 8;
constexpr std::size_t most_open_nodes = 3;
constexpr std::size_t nodes_per_group = 100;

using Nodes = std::span<const NodeFigures>;

// 2 if it fails or is over the limit for certain, 1 if that is open.
int alarm_of(const NodeFigures& node) {
  if (!node.outcome) return node.lead().fits ? 0 : 2;
  return node.outcome->choose(0, 1, 2, 2);
}

std::string_view flag_of(int alarm) {
  return std::array<std::string_view, 3>{"", "?", "▼"}.at(static_cast<std::size_t>(alarm));
}

const NodeFigures& worst_of(Nodes nodes) {
  return *std::ranges::max_element(nodes, {}, [](const NodeFigures& node) {
    const Figure& lead = node.lead();
    return std::tuple(alarm_of(node), lead.limit.has_value(), lead.limit ? -lead.headroom() : 0,
                      lead.tightest());
  });
}

std::string figures_text(const Figure& figure) {
  std::string text;
  for (const auto& [name, interval] : {std::pair("attained", figure.attained),
                                       {"proved", figure.proved},
                                       {"certified", figure.certified}}) {
    if (interval)
      text += fmt::format("{}{} {}", text.empty() ? "" : " ≤ ", name, figure.bits_text(interval));
  }
  return text + " bits" + (figure.limit ? " of " + figure.limit_text() : "") +
         (figure.before ? ", before " + figure.bits_text(figure.before) : "");
}

std::string cause_text(const NodeFigures& node) {
  return node.other_cause.empty()
             ? ""
             : fmt::format("; {}: {}", name_of(node.outcome.value()), node.other_cause);
}

// What the chart shows at the nodes with an alarm, since the bars do not say.
std::string alarms_html(const Chart& chart) {
  std::map<std::pair<int, std::string>, std::vector<std::uint32_t>, std::greater<>> nodes;
  for (const NodeFigures& node : chart.nodes) {
    if (alarm_of(node) == 0) continue;
    nodes[{alarm_of(node), node.other_cause.empty()
                               ? std::string(node.lead().name())
                               : fmt::format("{}, which no bar shows", node.other_cause)}]
        .push_back(node.id.value);
  }
  std::string out;
  for (const auto& [kind, ids] : nodes) {
    const std::span named = std::span(ids).first(std::min(ids.size(), most_labels));
    out += fmt::format(R"(<li class="a{}"><b>{}</b> {} at node{} {}{}: {}</li>)", kind.first,
                       flag_of(kind.first),
                       kind.first == 1 ? "undetermined"
                                       : (chart.nodes.front().outcome ? "fails" : "over the limit"),
                       ids.size() == 1 ? "" : "s", fmt::join(named, ", "),
                       ids.size() > named.size() ? ", …" : "", markup_text(kind.second));
  }
  return out;
}

std::string column_html(const NodeFigures& node, std::string_view anchor, std::string_view label) {
  const Figure& lead = node.lead();
  const std::string title = markup_text(
      fmt::format("{}, {}: {}{}", node.words(), lead.name(), figures_text(lead), cause_text(node)));
  std::string out =
      fmt::format(R"(<a class="a{}{}" href="#{}n{}" title="{}" aria-label="{}">)", alarm_of(node),
                  node.other_cause.empty() ? "" : " other", anchor, node.id.value, title, title);
  std::uint32_t highest = lead.limit.value_or(Bits{}).value;
  for (const auto& [name, interval] : {std::pair("certified", lead.certified),
                                       {"proved", lead.proved},
                                       {"attained", lead.attained},
                                       {"before", lead.before}}) {
    if (!interval) continue;
    out += fmt::format(R"(<i class="{}" style="--b:{}"></i>)", name, lead.bits_of(*interval).value);
    highest = std::max(highest, lead.bits_of(*interval).value);
  }
  if (lead.limit) out += fmt::format(R"(<i class="limit" style="--b:{}"></i>)", lead.limit->value);
  if (alarm_of(node) != 0)
    out += fmt::format(R"(<b style="--b:{}">{}</b>)", highest, flag_of(alarm_of(node)));
  return out + (label.empty() ? "" : fmt::format("<span>{}</span>", label)) + "</a>\n";
}

std::string legend_html(const Chart& chart) {
  const auto any = [&](auto Figure::*member) {
    return std::ranges::any_of(
        chart.nodes, [&](const NodeFigures& node) { return (node.lead().*member).has_value(); });
  };
  const auto entry = [](std::string_view name, std::string_view text) {
    return fmt::format(R"(<li><i class="{}"></i>{}</li>)", name, markup_text(text));
  };
  std::string out = R"(<ul class="legend">)";
  if (any(&Figure::attained)) out += entry("attained", "attained by an input");
  if (any(&Figure::proved)) out += entry("proved", "proved");
  if (any(&Figure::before)) out += entry("before", "before");
  if (any(&Figure::certified))
    out += entry("certified", any(&Figure::before) ? "after" : "certified");
  if (any(&Figure::limit)) out += entry("limit", "limit of " + chart.limit_name);
  return out + alarms_html(chart) + "</ul>\n";
}

std::string interval_cell(const Figure& figure, const std::optional<bounds::Interval>& interval) {
  return interval ? fmt::format("<td><b>{}</b> <small>{}</small></td>", figure.bits_text(interval),
                                to_text(*interval))
                  : "<td>-</td>";
}

std::string figures_html(const NodeFigures& node) {
  const bool tight =
      std::ranges::any_of(node.figures, [](const Figure& one) { return one.proved.has_value(); });
  const bool compares = node.lead().before.has_value();
  std::string out = fmt::format(
      "<div class=\"wide\"><table><tr><th>bits of<th>limit{}<th>{}</tr>\n",
      tight ? "<th>attained<th>proved" : "", compares ? "before<th>after" : "certified");
  for (const Figure& figure : node.figures) {
    out += fmt::format(
        "<tr><td>{}</td><td>{}{}</td>{}{}{}</tr>\n", figure.name(), figure.limit_text(),
        figure.fits ? "" : " <b>over</b>",
        tight ? interval_cell(figure, figure.attained) + interval_cell(figure, figure.proved) : "",
        compares ? interval_cell(figure, figure.before) : "",
        interval_cell(figure, figure.certified));
  }
  return out + "</table></div>";
}

std::string summary_html(const NodeFigures& node, std::string_view title) {
  const int alarm = alarm_of(node);
  std::string verdict(node.outcome ? name_of(*node.outcome) : "over");
  if (!node.other_cause.empty()) verdict += fmt::format(": {}", node.other_cause);
  return fmt::format(
      R"(<summary class="a{}"><span>{}</span> <span>{}: {}</span>{}</summary>)", alarm,
      markup_text(title), node.lead().name(), figures_text(node.lead()),
      alarm == 0 ? "" : fmt::format(" <b>{} {}</b>", flag_of(alarm), markup_text(verdict)));
}

}  // namespace

std::string chart_html(const Chart& chart, std::string_view anchor) {
  const std::size_t per_column = (chart.nodes.size() + most_columns - 1) / most_columns;
  const std::size_t columns = (chart.nodes.size() + per_column - 1) / per_column;
  const std::size_t label_every =
      columns <= 2 * most_labels ? 1 : (columns + most_labels - 1) / most_labels;
  std::string bars;
  Bits highest{16};
  for (std::size_t column = 0; column < columns; ++column) {
    const Nodes nodes =
        Nodes(chart.nodes)
            .subspan(column * per_column,
                     std::min(per_column, chart.nodes.size() - column * per_column));
    const Figure& lead = worst_of(nodes).lead();
    highest = std::max({highest, lead.tightest(), lead.limit.value_or(Bits{}),
                        lead.bits_of(lead.certified.value_or(bounds::Interval())),
                        lead.bits_of(lead.before.value_or(bounds::Interval()))});
    bars += column_html(worst_of(nodes), anchor,
                        column % label_every == 0 ? std::to_string(nodes.front().id.value) : "");
  }
  const std::uint32_t step = highest.value <= 72 ? 8 : 32;
  const std::uint32_t top = highest.value + step / 2;
  std::string out = fmt::format(
      "<figure>\n<figcaption>Bits by node in {}{}</figcaption>\n{}<div class=\"plot\" "
      "style=\"--top:{}\">\n",
      markup_text(graph_words(chart.graph)),
      per_column > 1 ? fmt::format("; each column shows the worst of {} nodes", per_column) : "",
      legend_html(chart), top);
  for (std::uint32_t bits = 0; bits < top; bits += step)
    out += fmt::format(R"(<div class="grid" style="--b:{0}"><span>{0}</span></div>)", bits);
  return out + "\n" + bars + "</div>\n<p class=\"axis\">node</p>\n</figure>\n";
}

std::string terms_html(std::span<const Chart> charts) {
  if (charts.empty()) return "";
  const bool is_tight = std::ranges::any_of(
      charts.front().nodes, [](const NodeFigures& node) { return node.lead().proved.has_value(); });
  return fmt::format(
      "<p class=\"terms\">Each column shows the value that is nearest to its limit at that node, "
      "or past it. {}"
      "<b>Certified</b> is the standard's own bound, which holds for every input but may be far "
      "above the truth.</p>\n",
      is_tight ? "<b>Attained</b> is what a real input reached. <b>Proved</b> is a tighter bound "
                 "that no input inside this report's conditions can pass. "
               : "");
}

std::string nodes_html(const Chart& chart, std::string_view anchor,
                       const std::vector<Finding>& findings) {
  std::multimap<NodeId, const Finding*> by_node;
  for (const Finding& finding : findings) {
    if (finding.node && finding.graph == chart.graph) by_node.emplace(*finding.node, &finding);
  }
  const bool grouped = chart.nodes.size() > nodes_per_group;
  std::size_t opened = 0;
  std::string out;
  for (std::size_t first = 0; first < chart.nodes.size(); first += nodes_per_group) {
    const Nodes group =
        Nodes(chart.nodes).subspan(first, std::min(nodes_per_group, chart.nodes.size() - first));
    if (grouped) {
      out += "<details class=\"group\">" +
             summary_html(worst_of(group),
                          fmt::format("nodes {} to {}, worst {}", group.front().id.value,
                                      group.back().id.value, worst_of(group).id.value));
    }
    for (const NodeFigures& node : group) {
      const bool open =
          chart.nodes.size() == 1 || (alarm_of(node) != 0 && opened++ < most_open_nodes);
      out += fmt::format(
          "<details{}>{}<div id=\"{}n{}\">{}", open ? " open" : "",
          summary_html(node,
                       node.origin ? node.words() : fmt::format("{} {}", node.id.value, node.op)),
          anchor, node.id.value, figures_html(node));
      for (auto [entry, end] = by_node.equal_range(node.id); entry != end; ++entry)
        out += "<p>" + markup_text(entry->second->message) + "</p>";
      out += "</div></details>\n";
    }
    if (grouped) out += "</details>\n";
  }
  return out;
}

}  // namespace wai::report
