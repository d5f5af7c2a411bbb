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
  if (const Figure& lead = node.lead(); lead.limit) {
    json.key("nearest")
        .begin_object()
        .key("value")
        .string(lead.name())
        .key("bits")
        .number(lead.tightest().value);
    json.key("limit")
        .number(lead.limit->value)
        .key("headroom")
        .number(lead.headroom())
        .end_object();
  }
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
  constexpr auto names = std::to_array<std::string_view>(
      {"result", "tensor", "accumulator", "activation", "weight", "partial", "bias", "multiplier",
       "requant_input", "requant_product", "requant_output", "stored", "checked", "scalar",
       "parameter"});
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
  bool saturated = false;
  const bounds::Interval span = scale == Scale::offset ? interval : with_zero(interval);
  const bounds::Interval needed =
      scale == Scale::window || scale == Scale::offset
          ? bounds::Interval{0, bounds::IntervalArithmetic(saturated).subtract(span.hi, span.lo)}
          : interval;
  return {needed.bits().value -
          (scale != Scale::with_sign && needed.lo >= 0 && needed.hi > 0 ? 1 : 0)};
}

std::string Figure::bits_text(const std::optional<bounds::Interval>& interval) const {
  return interval ? std::to_string(bits_of(*interval).value) : "-";
}

std::int64_t Figure::headroom() const {
  const std::int64_t spare = std::int64_t{limit.value().value} - tightest().value;
  return fits ? std::max<std::int64_t>(spare, 0) : std::min<std::int64_t>(spare, -1);
}

// Of those that do not fit, an operand and then a sum is the cause of what follows it. A quantised
// tensor fills its type by design, so that says nothing of how near the node comes to a limit.
const Figure& NodeFigures::lead() const {
  return *std::ranges::min_element(figures, {}, [](const Figure& figure) {
    const auto is = [&](Figure::Other other) {
      return figure.key() == nullptr && std::get<Figure::Other>(figure.of) == other;
    };
    const std::int64_t spare =
        figure.limit ? figure.headroom() : -std::int64_t{figure.tightest().value};
    const bool fills_type =
        spare == 0 && (is(Figure::Other::activation) || is(Figure::Other::stored));
    const bool is_operand = is(Figure::Other::activation) || is(Figure::Other::weight);
    const bool is_product = figure.width_class() == whg1::WidthClass::product;
    const bool by_spare = figure.fits && figure.limit;
    return std::tuple(figure.fits, !figure.limit, !figure.lacks_headroom, fills_type,
                      by_spare ? spare : 0, !figure.is_shown_over(), figure.fits || !is_operand,
                      is_product, !figure.is_sum(), spare);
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
