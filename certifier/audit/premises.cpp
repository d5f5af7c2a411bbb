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

std::string nodes_text(std::span<const NodeId> nodes) {
  std::vector<std::uint32_t> named;
  for (const NodeId id : nodes.first(std::min(nodes.size(), most_nodes_named)))
    named.push_back(id.value);
  return fmt::format(
      "node{} {}{}", nodes.size() == 1 ? "" : "s", fmt::join(named, ", "),
      nodes.size() > named.size() ? fmt::format(" and {} more", nodes.size() - named.size()) : "");
}

}  // namespace

std::vector<std::string> modes_used(const Judgements& judgements, const Target& target) {
  std::vector<std::string> sentences;
  for (const auto& [use, nodes] : nodes_by(judgements, &Judgement::uses)) {
    sentences.push_back(fmt::format(
        "{}{}{}{} serves {}.", mode_text(target, use.mode),
        use.rounding ? fmt::format(" with the rounding {}", name_of(*use.rounding)) : "",
        use.shortens_multiplier ? " and a shortened multiplier" : "",
        use.is_other_rounding || use.shortens_multiplier ? ", which gives the model's results,"
                                                         : "",
        nodes_text(nodes)));
  }
  return sentences;
}

std::vector<report::Finding> rewrites_used(const Judgements& judgements) {
  std::vector<report::Finding> findings;
  for (const auto& [rewrite, nodes] : nodes_by(judgements, &Judgement::rewrites)) {
    const auto& [key, description] = rewrite_words.at(static_cast<std::size_t>(rewrite));
    findings.push_back({.rule = rules::rewrite,
                        .outcome = Outcome::holds,
                        .message = fmt::format("the compiler must make this rewrite at {}: {}",
                                               nodes_text(nodes), description),
                        .node = nodes.front(),
                        .key = std::string(key),
                        .nodes = nodes,
                        .is_condition = true});
  }
  return findings;
}

}  // namespace wai::audit
