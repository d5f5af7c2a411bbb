// The widths of a graph's values, node by node: attained <= proved <= certified.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bounds/interval.hpp"

namespace wai::report {

class JsonWriter;

struct Figure {
  std::string key;  // an intermediate's, or "result", "tensor" or "accumulator"
  std::optional<bounds::Interval> certified{};
  std::optional<bounds::Interval> proved{};
  std::optional<bounds::Interval> attained{};
  std::optional<Bits> limit{};
  bool fits = true;  // the tightest bound lies within the limit

  Bits tightest() const { return (proved ? *proved : certified.value()).bits(); }
  // Bits to spare, which are negative exactly when it does not fit. It must have a limit.
  std::int64_t headroom() const;
};

struct NodeFigures {
  NodeId id{};
  std::string op{};
  std::vector<Figure> figures{};  // at least one
  std::string outcome{};          // of an audit

  // The figure that stands for the node: one that does not fit, else the one with least headroom.
  const Figure& lead() const;
};

struct Chart {
  std::string graph;
  std::string limit_name;
  std::vector<NodeFigures> nodes{};
};

// "33", or a dash.
std::string bits_text(const std::optional<bounds::Interval>& interval);

// The array that is the member "graphs" of a report in JSON.
void write_charts(JsonWriter& json, const std::vector<Chart>& charts);

}  // namespace wai::report
