#include <boost/container_hash/hash.hpp>

#include "certifier/diff/diff.hpp"

namespace wai::diff {
namespace {

// Two longer graphs are compared only in a band around their diagonal.
constexpr std::size_t most_cells = std::size_t{1} << 25U;

// What a node is likened by.
struct Traits {
  std::string_view op;
  std::size_t widths = 0;
  std::size_t intervals = 0;
  std::optional<NodeId> namesake{};  // in the old graph
};

std::vector<Traits> traits_of(const report::CertifiedGraph& graph) {
  std::vector<Traits> all;
  for (const bounds::NodeBounds& node : graph.nodes) {
    Traits& traits = all.emplace_back(Traits{node.info().name});
    const auto add = [&](const bounds::Interval& interval) {
      boost::hash_combine(traits.widths, interval.bits().value);
      boost::hash_combine(traits.intervals, to_text(interval));
    };
    for (const bounds::Intermediate& one : node.intermediates) add(one.interval);
    add(node.outputs.front().result);
  }
  return all;
}

// An imported operator has several nodes, which its steps and their order tell apart.
using Name = std::tuple<std::string_view, std::string_view, std::size_t>;

std::map<Name, NodeId> nodes_by_name(const report::CertifiedGraph& graph) {
  std::map<Name, NodeId> nodes;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> counts;
  for (NodeId id; id < graph.sources.end_id(); ++id.value) {
    const std::string_view name = graph.sources[id].origin->op->name;
    const std::string_view op = graph.nodes[id].info().name;
    if (!name.empty()) nodes.emplace(Name{name, op, counts[{name, op}]++}, id);
  }
  return nodes;
}

// Zero if they cannot stand for each other. Among like operators, the bounds tell which is new.
std::uint32_t likeness(const Traits& old, const Traits& now) {
  if (old.op != now.op || old.namesake != now.namesake) return 0;
  return old.namesake ? 64
                      : 4U + (old.widths == now.widths ? 1U : 0U) +
                            (old.intervals == now.intervals ? 1U : 0U);
}

// The common subsequence of the greatest likeness, by dynamic programming.
void align_in_order(std::span<const Traits> old, std::span<const Traits> now,
                    Alignment& alignment) {
  enum class Step : std::uint8_t { skip_old, skip_new, match };
  const std::size_t reach = most_cells / (2 * old.size()) + now.size() / old.size() + 1;
  const auto first_in = [&](std::size_t row) {
    return std::max(row * now.size() / old.size(), reach) - reach;
  };
  const std::size_t width = std::min(2 * reach + 1, now.size());
  std::vector<Step> steps(old.size() * width);
  std::vector<std::uint32_t> best(now.size() + 1);  // for so many new nodes, and the rows so far
  for (std::size_t row = 0; row < old.size(); ++row) {
    const std::size_t first = first_in(row);
    std::uint32_t diagonal = best[first];
    for (std::size_t column = first; column < std::min(first + width, now.size()); ++column) {
      const std::uint32_t gain = likeness(old[row], now[column]);
      const std::array totals{best[column + 1], best[column], gain == 0 ? 0 : diagonal + gain};
      const auto* const chosen = std::ranges::max_element(totals);
      steps[row * width + column - first] = static_cast<Step>(chosen - totals.begin());
      diagonal = std::exchange(best[column + 1], *chosen);
    }
  }
  for (std::size_t rows = old.size(), columns = now.size(); rows > 0 && columns > 0;) {
    const std::size_t first = first_in(rows - 1);
    Step step = columns <= first ? Step::skip_old : Step::skip_new;
    if (columns > first && columns <= first + width)
      step = steps[(rows - 1) * width + columns - 1 - first];
    if (step != Step::skip_new) --rows;
    if (step != Step::skip_old) --columns;
    if (step == Step::match) alignment.at(columns) = NodeId{static_cast<std::uint32_t>(rows)};
  }
}

}  // namespace

Alignment align(const report::CertifiedGraph& old, const report::CertifiedGraph& now) {
  std::vector<Traits> old_traits = traits_of(old);
  std::vector<Traits> new_traits = traits_of(now);
  Alignment alignment(now.nodes.size());
  const std::map<Name, NodeId> old_names = nodes_by_name(old);
  for (const auto& [name, id] : nodes_by_name(now)) {
    const auto found = old_names.find(name);
    if (found == old_names.end()) continue;
    alignment[id] = new_traits[id.value].namesake = old_traits[found->second.value].namesake =
        found->second;
  }
  if (!old_traits.empty()) align_in_order(old_traits, new_traits, alignment);
  return alignment;
}

}  // namespace wai::diff
