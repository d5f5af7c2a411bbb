// The widths of a graph's values, node by node: attained <= proved <= certified.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bounds/interval.hpp"
#include "report/outcome.hpp"
#include "whg1/origin.hpp"

namespace wai::report {

class JsonWriter;
struct Section;

struct Figure {
  // What a node has besides its intermediates.
  // clang-format off
  enum class Other : std::uint8_t {
    result, tensor, accumulator, activation, weight, partial, bias, multiplier, requant_input,
    requant_product, requant_output, stored, checked, scalar, parameter,
  };
  // clang-format on
  // That of its limit. Only a signed width has a sign bit, a window may lie anywhere around 0, and
  // an offset moves the values anywhere.
  enum class Scale : std::uint8_t { with_sign, without_sign, window, offset };

  std::variant<whg1::Key, Other> of;
  std::optional<bounds::Interval> certified{};
  std::optional<bounds::Interval> proved{};
  std::optional<bounds::Interval> attained{};
  std::optional<bounds::Interval> before{};  // as an earlier model was certified
  std::optional<Bits> limit{};
  bool fits = true;  // the tightest bound lies within the limit
  Scale scale = Scale::with_sign;
  bool lacks_headroom = false;  // that an audit asked for

  const whg1::Key* key() const { return std::get_if<whg1::Key>(&of); }
  std::string_view name() const;
  bool is_sum() const;
  whg1::WidthClass width_class() const;
  Bits bits_of(const bounds::Interval& interval) const;
  // "33", or a dash.
  std::string bits_text(const std::optional<bounds::Interval>& interval) const;
  Bits tightest() const { return bits_of(proved ? *proved : certified.value()); }
  // An input, or a constant, really passes the limit.
  bool is_shown_over() const { return !fits && attained && bits_of(*attained) > limit; }
  // Bits to spare, which are negative exactly when it does not fit. It must have a limit.
  std::int64_t headroom() const;
  // The limit and the headroom, or a dash.
  std::string limit_text() const { return limit ? std::to_string(limit->value) : "-"; }
  std::string headroom_text() const { return limit ? std::to_string(headroom()) : "-"; }
};

struct NodeFigures {
  NodeId id{};
  std::string_view op{};
  std::vector<Figure> figures{};     // at least one
  std::optional<Outcome> outcome{};  // of an audit
  whg1::SharedOrigin origin{};
  // The rule that it breaks, or may break, if that is about no width.
  std::string_view other_cause{};
  bool is_claimed = true;  // by the audit's target

  std::string words() const { return node_words(id, op, origin); }

  // The figure that stands for the node: one that does not fit, else the nearest to its limit.
  const Figure& lead() const;
};

struct Chart {
  std::string graph;
  std::string limit_name;
  std::vector<NodeFigures> nodes{};
};

// For a table whose rows are about these nodes, or null where a row goes on with the one above.
// If the nodes are imported, it puts their operators first.
void add_origins(Section& table, std::span<const whg1::SharedOrigin> origins);

// The array that is the member "graphs" of a report in JSON.
void write_charts(JsonWriter& json, const std::vector<Chart>& charts);

}  // namespace wai::report
