#include "certifier/audit/siblings.hpp"

#include <fmt/format.h>

#include "certifier/conditions/conditions.hpp"
#include "certifier/target/built_in.hpp"

namespace wai::audit {

Siblings::Siblings(const Target& target) {
  // They are not tried for headroom.
  if (target.headroom.value != 0) return;
  if (!target.allows_rewrites) {
    left_.push_back({target, true});
    left_.back().target.allows_rewrites = true;
  }
  if (!is_built_in(target.name)) return;
  const auto family = [](std::string_view name) { return name.substr(0, name.find('-')); };
  for (const std::string_view name : built_in_names()) {
    if (name == target.name || family(name) != family(target.name)) continue;
    left_.push_back({read_target(built_in_target(name))});
    left_.back().target.allows_rewrites = target.allows_rewrites;
    if (target.judges_only_sums) left_.back().target = left_.back().target.for_sums_alone();
  }
}

void Siblings::judge(const GraphFacts& facts, const bounds::Effort& effort) {
  std::vector<Sibling> holding;
  for (Sibling& sibling : left_) {
    NodeId id;
    for (; id < facts.certified.nodes.end_id() && !effort.expired(); ++id.value) {
      const Judgement judgement =
          judge_node(NodeCase(facts, sibling.target, id, effort, {.is_in_time_too = true}));
      if (!judgement.holds()) break;
      sibling.needs_rewrites = sibling.needs_rewrites || !judgement.rewrites.empty();
    }
    if (id == facts.certified.nodes.end_id()) holding.push_back(std::move(sibling));
  }
  left_ = std::move(holding);
}

std::vector<std::string> Siblings::sentences(std::string_view subject) const {
  std::vector<std::string> sentences;
  for (const auto& [target, is_same, needs_rewrites] : left_) {
    sentences.push_back(fmt::format("{} would hold{}{}.", subject,
                                    is_same ? "" : " on " + target.name,
                                    needs_rewrites ? " with a compiler's rewrites" : ""));
  }
  return sentences;
}

}  // namespace wai::audit
