#include "certifier/audit/premises.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "certifier/audit/wording.hpp"

namespace wai::audit {
namespace {

constexpr std::size_t most_nodes_named = 24;

struct RewriteWords {
  std::string_view key;
  std::string_view description;
};

constexpr auto rewrite_words = std::to_array<RewriteWords>({
    {"equal-pair", "An equal multiplier and shift, (m * 2^k, s + k)"},
    {"floor-by-bias", "Floor as half_up, with the pre bias lowered"},
    {"unit-stride", "A stride of 1 where the output has one position"},
    {"offset-activations", "Activations offset by a constant, which the bias takes off again"},
    {"constant-result", "No requantisation for a channel whose result never changes"},
});

template <class Premise>
std::map<Premise, std::vector<NodeId>> nodes_by(const Judgements& judgements,
                                                std::set<Premise> Judgement::*premises) {
  std::map<Premise, std::vector<NodeId>> nodes;
  for (NodeId id; id < judgements.end_id(); ++id.value) {
    if (!judgements[id].holds()) continue;
    for (const Premise& premise : judgements[id].*premises) nodes[premise].push_back(id);
  }
  return nodes;
}

// Those of a foreign model are named by their operators.
std::string nodes_text(std::span<const NodeId> nodes, const report::CertifiedGraph& graph) {
  const bool is_imported = !graph.sources.empty();
  std::set<std::uint32_t> numbers;
  for (const NodeId id : nodes)
    numbers.insert(is_imported ? graph.sources[id].origin->op->position : id.value);
  const std::size_t named = std::min(numbers.size(), most_nodes_named);
  return fmt::format(
      "{}{} {}{}", is_imported ? "operator" : "node", numbers.size() == 1 ? "" : "s",
      fmt::join(numbers.begin(), std::next(numbers.begin(), static_cast<std::ptrdiff_t>(named)),
                ", "),
      numbers.size() > named ? fmt::format(" and {} more", numbers.size() - named) : "");
}

}  // namespace

std::vector<std::string> modes_used(const Judgements& judgements,
                                    const report::CertifiedGraph& graph, const Target& target) {
  std::vector<std::string> sentences;
  for (const auto& [use, nodes] : nodes_by(judgements, &Judgement::uses)) {
    sentences.push_back(fmt::format(
        "{}{}{}{} serves {}.", mode_text(target, use.mode),
        use.rounding ? fmt::format(" with the rounding {}", name_of(*use.rounding)) : "",
        use.shortens_multiplier ? " and a shortened multiplier" : "",
        use.is_other_rounding || use.shortens_multiplier ? ", which gives the model's results,"
                                                         : "",
        nodes_text(nodes, graph)));
  }
  return sentences;
}

std::vector<report::Finding> rewrites_used(const Judgements& judgements,
                                           const report::CertifiedGraph& graph) {
  std::vector<report::Finding> findings;
  for (const auto& [rewrite, nodes] : nodes_by(judgements, &Judgement::rewrites)) {
    const auto& [key, description] = rewrite_words.at(static_cast<std::size_t>(rewrite));
    findings.push_back({.rule = rules::rewrite,
                        .outcome = Outcome::holds,
                        .message = fmt::format("the compiler must make this rewrite at {}: {}",
                                               nodes_text(nodes, graph), description),
                        .node = nodes.front(),
                        .key = std::string(key),
                        .nodes = nodes,
                        .origin = operator_of(graph.source_of(nodes.front()).origin),
                        .is_condition = true});
  }
  return findings;
}

}  // namespace wai::audit
