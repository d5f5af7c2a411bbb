#include "report/chart.hpp"

#include <tuple>

#include "report/json_writer.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"
#include "whg1/keys.hpp"

namespace wai::report {
namespace {

void write_figure(JsonWriter& json, const Figure& figure) {
  json.key(figure.name()).begin_object();
  if (figure.before) json.key("before").interval(*figure.before);
  if (figure.certified) json.key("certified").interval(*figure.certified);
  if (figure.proved) json.key("proved").interval(*figure.proved);
  if (figure.attained) json.key("attained").interval(*figure.attained);
  json.end_object();
}

void write_node(JsonWriter& json, const NodeFigures& node) {
  json.begin_object().key("index").number(node.id.value).key("op").string(node.op);
  if (node.origin) json.origin(node.origin->op.get());
  if (node.outcome) json.key("outcome").string(name_of(*node.outcome));
  json.key("intermediates").begin_object();
  for (const Figure& figure : node.figures) {
    if (figure.key() != nullptr) write_figure(json, figure);
  }
  json.end_object();
  for (const Figure& figure : node.figures) {
    if (figure.key() == nullptr) write_figure(json, figure);
  }
  json.end_object();
}

}  // namespace

std::string_view Figure::name() const {
  constexpr std::array<std::string_view, 3> names{"result", "tensor", "accumulator"};
  return key() != nullptr ? name_of(*key())
                          : names.at(static_cast<std::size_t>(std::get<Other>(of)));
}

bool Figure::is_sum() const {
  return key() != nullptr ? is_accumulator(*key()) : std::get<Other>(of) == Other::accumulator;
}

whg1::WidthClass Figure::width_class() const {
  return key() != nullptr ? info_of(*key()).width_class : whg1::WidthClass::tensor;
}

Bits Figure::bits_of(const bounds::Interval& interval) const {
  return {interval.bits().value - (is_unsigned && interval.lo >= 0 && interval.hi > 0 ? 1 : 0)};
}

std::string Figure::bits_text(const std::optional<bounds::Interval>& interval) const {
  return interval ? std::to_string(bits_of(*interval).value) : "-";
}

std::int64_t Figure::headroom() const {
  const std::int64_t spare = std::int64_t{limit.value().value} - tightest().value;
  return fits ? std::max<std::int64_t>(spare, 0) : std::min<std::int64_t>(spare, -1);
}

// A sum is the cause of what follows it, and a product's limit is on another scale.
const Figure& NodeFigures::lead() const {
  return *std::ranges::min_element(figures, {}, [](const Figure& figure) {
    const bool is_product = figure.width_class() == whg1::WidthClass::product;
    return std::tuple(figure.fits, !figure.limit, is_product, !figure.is_sum(),
                      figure.limit ? figure.headroom() : -std::int64_t{figure.tightest().value});
  });
}

void add_origins(Section& table, std::span<const whg1::SharedOrigin> origins) {
  if (origins.empty() || !origins.front()) return;
  std::ranges::find(table.columns, "operator", &Column::title)->title = "step";
  table.columns.insert(table.columns.begin(),
                       {{"operator", Column::Kind::number}, {"type"}, {"name"}, {"shape"}});
  const whg1::ForeignOperator* last = nullptr;
  for (std::size_t i = 0; i < origins.size(); ++i) {
    std::vector<std::string> cells(4);
    if (origins[i] && origins[i]->op.get() != last) {
      last = origins[i]->op.get();
      cells = {std::to_string(last->position), last->type, shortened(last->name, 32),
               whg1::shape_text(last->shape)};
    }
    table.rows.at(i).insert(table.rows[i].begin(), cells.begin(), cells.end());
  }
}

void write_charts(JsonWriter& json, const std::vector<Chart>& charts) {
  json.begin_array();
  for (const Chart& chart : charts) {
    json.begin_object().key("name").string(valid_utf8(chart.graph)).key("nodes").begin_array();
    for (const NodeFigures& node : chart.nodes) write_node(json, node);
    json.end_array().end_object();
  }
  json.end_array();
}

}  // namespace wai::report
