#include <fmt/format.h>

#include "certifier/explain/explain.hpp"
#include "report/printable.hpp"

namespace wai::explain {
namespace {

using report::Column;
using report::Figure;

// The widest is the one nearest to its limit, since a product is allowed twice an accumulator's
// bits.
std::int64_t excess_of(const Figure& figure) {
  return std::int64_t{figure.certified.value().bits().value} -
         allowed_bits(bounds::Profile::acc32, figure.width_class()).value;
}

std::string against(const Figure& figure, bounds::Profile profile) {
  const Bits allowed = allowed_bits(profile, figure.width_class());
  if (figure.certified.value().bits() <= allowed) return fmt::format("fits {}", allowed.value);
  return fmt::format("OVER {}{}", allowed.value,
                     figure.tightest() <= allowed ? ", proved to fit" : "");
}

}  // namespace

report::Section table_of(const report::Chart& chart) {
  const bool tight = std::ranges::any_of(chart.nodes, [](const report::NodeFigures& node) {
    return node.figures.front().proved.has_value();
  });
  const bool lone = chart.nodes.size() == 1;
  const Figure* widest = &chart.nodes.front().figures.front();
  for (const report::NodeFigures& node : chart.nodes) {
    for (const Figure& figure : node.figures) {
      const auto rank = [](const Figure& one) { return std::pair(excess_of(one), one.is_sum()); };
      if (rank(figure) > rank(*widest)) widest = &figure;
    }
  }
  report::Section section{.title = "Bits in " + report::graph_words(chart.graph),
                          .columns = {{"node", Column::Kind::number}, {"operator"}, {"value"}},
                          .charted = true};
  if (tight)
    section.columns.insert(section.columns.end(),
                           {{"attained", Column::Kind::number}, {"proved", Column::Kind::number}});
  section.columns.insert(section.columns.end(),
                         {{"certified", Column::Kind::number}, {"acc32"}, {"acc64"}});
  if (lone) section.columns.push_back({"certified interval"});
  section.columns.push_back({"note"});
  std::vector<whg1::SharedOrigin> origins;
  for (const report::NodeFigures& node : chart.nodes) {
    for (const Figure& figure : node.figures) {
      const bool first = &figure == &node.figures.front();
      std::vector<std::string> row{first ? std::to_string(node.id.value) : "",
                                   std::string(first ? node.op : ""), std::string(figure.name())};
      if (tight)
        row.insert(row.end(), {figure.bits_text(figure.attained), figure.bits_text(figure.proved)});
      row.insert(row.end(),
                 {figure.bits_text(figure.certified), against(figure, bounds::Profile::acc32),
                  against(figure, bounds::Profile::acc64)});
      if (lone) row.push_back(to_text(figure.certified.value()));
      row.emplace_back(&figure == widest ? "◀ widest" : "");
      section.rows.push_back(std::move(row));
      origins.push_back(node.origin);
    }
  }
  add_origins(section, origins);
  return section;
}

}  // namespace wai::explain
