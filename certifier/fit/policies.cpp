// The standard's pass starts again from a policy's range, so a node needs only its own operands to
// be narrow. Going forward, each node in the way gets policies on them, as tight as is proved. Then
// policies are merged, and last each is made as wide as the goal allows.
#include "certifier/fit/policies.hpp"

#include <fmt/format.h>

#include <numeric>

namespace wai::fit {
namespace {

using whg1::Policy;

// Tensors between a fork and the policies that it replaces.
constexpr std::size_t most_merged_across = 256;

// The saturate ranges of some tensors.
using Ranges = std::map<TensorId, Range>;
using Test = std::function<bool(const Ranges&)>;

// The length of the shortest range that is cut.
Int128 shortest(const Ranges& ranges, const Ranges& uncut) {
  Int128 least = Int128{1} << 64U;
  for (const auto& [tensor, range] : ranges) {
    if (range != uncut.at(tensor)) least = std::min(least, Int128{range.hi} - range.lo);
  }
  return least;
}

// The greatest step up to `most` that passes, where 0 does.
std::uint64_t greatest(std::uint64_t most, const std::function<bool(std::uint64_t)>& passes) {
  if (most == 0 || passes(most)) return most;
  if (!passes(1)) return 0;
  std::uint64_t good = 1;
  while (most - good > 1) {
    const std::uint64_t middle = std::midpoint(good, most);
    (passes(middle) ? good : most) = middle;
  }
  return good;
}

// Moves every end toward that of `limit`, all by the same distance.
Ranges widened_evenly(const Ranges& start, const Ranges& limit, const Test& passes) {
  Int128 most = 0;
  for (const auto& [tensor, range] : start) {
    const Range end = limit.at(tensor);
    most = std::max({most, Int128{range.lo} - end.lo, Int128{end.hi} - range.hi});
  }
  const auto moved = [&](Int128 distance) {
    Ranges ranges = start;
    for (auto& [tensor, range] : ranges) {
      const Range end = range.joined(limit.at(tensor));
      range = {static_cast<std::int64_t>(std::max<Int128>(range.lo - distance, end.lo)),
               static_cast<std::int64_t>(std::min<Int128>(range.hi + distance, end.hi))};
    }
    return ranges;
  };
  return moved(greatest(static_cast<std::uint64_t>(most),
                        [&](std::uint64_t distance) { return passes(moved(distance)); }));
}

// Then each end takes what room is left for it.
Ranges widened(Ranges ranges, const Ranges& limit, const Test& passes) {
  ranges = widened_evenly(ranges, limit, passes);
  for (const auto& [tensor, range] : limit) {
    for (const auto end : {&Range::hi, &Range::lo}) {
      Ranges one_end = ranges;
      one_end.at(tensor).*end = range.*end;
      ranges = widened_evenly(ranges, one_end, passes);
    }
  }
  return ranges;
}

class Chooser {
 public:
  Chooser(const audit::GraphFacts& original, const Goal& goal, const SampleRanges* samples,
          const bounds::Effort& effort)
      : goal_(goal),
        samples_(samples),
        effort_(effort),
        draft_(original, goal, effort),
        graph_(draft_.graph()),
        last_{graph_.nodes.end_id().value - 1} {}

  Repair run() && {
    std::vector<Obstacle> obstacles;
    while (const auto obstacle = draft_.first_obstacle(last_)) {
      const NodeId id = obstacle->node;

      effort_.progress(fmt::format("fitting node {} of {}", id.value, graph_.nodes.size()));
      if (!is_late()) mend(id);
      // A cut that the clock ended may be far narrower than it need be.
      if (ran_out_) return {graph_, {*obstacle}, 0, false};
      while (auto left = draft_.first_obstacle(id)) {
        draft_.ignore(left->node);
        obstacles.push_back(std::move(*left));
      }
    }
    if (obstacles.empty()) simplify();
    std::size_t saturating = 0;
    for (TensorId id; id < graph_.tensors.end_id(); ++id.value) {
      if (is_changed(id) && graph_.tensors[id].policy == Policy::saturate) ++saturating;
    }
    return {graph_, std::move(obstacles), saturating};
  }

 private:
  // A wider policy leaves less room to remove another, so removing comes first.
  void simplify() {
    const std::vector<TensorId> in_order = bounds::tensors_in_order(graph_);
    std::size_t later_changes = 0;
    for (const TensorId id : in_order | std::views::reverse) {
      if (later_changes > 1) merge_at(id);
      if (is_changed(id)) ++later_changes;
    }
    for (const TensorId id : in_order) {
      if (is_changed(id) && !is_late()) try_removing(id);
    }
    for (const TensorId id : in_order) {
      if (is_changed(id) && graph_.tensors[id].policy == Policy::saturate && !is_late()) widen(id);
    }
  }

  bool is_late() { return ran_out_ = ran_out_ || effort_.expired(); }
  bool is_changed(TensorId id) const { return graph_.tensors[id] != draft_.original(id); }
  bool fits(NodeId last) { return !draft_.first_obstacle(last); }

  whg1::TensorDecl saturating(TensorId id, Range range) const {
    return with_policy(draft_.original(id), Policy::saturate, range);
  }

  void saturate(const Ranges& ranges) {
    for (const auto& [id, range] : ranges) draft_.set(id, saturating(id, range));
  }

  // Keeps the policy only if every node up to `last` then fits.
  bool try_policy(TensorId id, const whg1::TensorDecl& declared, NodeId last) {
    const whg1::TensorDecl before = graph_.tensors[id];
    draft_.set(id, declared);
    if (fits(last)) return true;
    draft_.set(id, before);
    return false;
  }

  void try_removing(TensorId id) {
    const whg1::TensorDecl& old = draft_.original(id);
    if (try_policy(id, old, last_) || old.policy != Policy::check || !fits(last_)) return;
    const whg1::TensorDecl derived = with_policy(old, Policy::derived);
    const Range widest = draft_.widest(id);
    const bool is_idle = old.range.lo < widest.lo && widest.hi < old.range.hi;
    if (std::ranges::count(graph_.inputs, id, &whg1::Input::tensor) == 0 &&
        (is_idle || draft_.is_harmless(id, derived)))
      try_policy(id, derived, last_);
  }

  // Sets the tightest harmless policy, if there is one.
  bool tighten(TensorId id) {
    const whg1::TensorDecl tight = saturating(id, draft_.proved(id));
    if (!draft_.is_harmless(id, graph_.tensors[id]) || !draft_.is_harmless(id, tight)) return false;
    draft_.set(id, tight);
    return true;
  }

  // The tensors whose policies bear on a node. A target limits what it writes, too.
  std::set<TensorId> tensors_of(NodeId id) const {
    const whg1::Node& node = graph_.nodes[id];
    std::set<TensorId> tensors(node.inputs.begin(), node.inputs.end());
    for (const TensorId output : node.outputs) {
      if (!goal_.is_standards || graph_.tensors[output].policy != Policy::derived)
        tensors.insert(output);
    }
    for (const whg1::Input& input : graph_.inputs) {
      if (id.value == 0) tensors.insert(input.tensor);
    }
    return tensors;
  }

  void mend(NodeId id) {
    std::map<TensorId, whg1::TensorDecl> before;
    for (const TensorId tensor : tensors_of(id)) before[tensor] = graph_.tensors[tensor];
    const auto restore_unneeded = [&] {
      for (const auto& [tensor, declared] : before) try_policy(tensor, declared, id);
    };
    for (const auto& [tensor, declared] : before) tighten(tensor);
    if (fits(id)) return restore_unneeded();
    if (samples_ == nullptr) return;

    for (const TensorId output : graph_.nodes[id].outputs) {
      if (graph_.tensors[output].policy == Policy::check)
        saturate({{output, graph_.tensors[output].range}});
    }
    if (const auto left = draft_.first_obstacle(id); left && left->is_about_range) cut(id);
    if (fits(id)) restore_unneeded();
  }

  // Finds the widest ranges at which no range is in the way. Narrower ones might also hide a
  // rounding that differs, but only by leaving the node nothing to compute.
  void cut(NodeId id) {
    const Test passes = [&](const Ranges& ranges) {
      if (is_late()) return false;
      saturate(ranges);
      const std::optional<Obstacle> left = draft_.first_obstacle(id);
      return !left || (left->node == id && !left->is_about_range);
    };
    std::map<TensorId, whg1::TensorDecl> before;
    Ranges widest;
    for (const TensorId tensor : tensors_of(id)) {
      before[tensor] = graph_.tensors[tensor];
      widest[tensor] = draft_.widest(tensor);
    }
    const auto each = [&](const std::function<Range(TensorId, Range)>& choose) {
      Ranges ranges = widest;
      for (auto& [tensor, range] : ranges) {
        const Range chosen = choose(tensor, range);
        range = with_initial_state(
            tensor, {bounds::nearest(chosen.lo, range), bounds::nearest(chosen.hi, range)});
      }
      return ranges;
    };
    const auto sampled = [&](std::uint64_t level) {
      return each(
          [&](TensorId tensor, Range) { return samples_->range(tensor, level).value_or(Range()); });
    };
    const Ranges proved = each([&](TensorId tensor, Range) { return draft_.proved(tensor); });
    const std::array starts{sampled(0), each([](TensorId, Range) { return Range(); }),
                            each([](TensorId, Range range) {
                              const std::int64_t middle = std::midpoint(range.lo, range.hi);
                              return Range{middle, middle};
                            })};
    // Of all ranges of one length, that which cuts equally many values at both ends cuts least.
    constexpr std::uint64_t all = SampleRanges::levels - 1;
    std::optional<Ranges> best;
    for (auto start = starts.begin(); start != starts.end(); ++start) {
      if (std::find(starts.begin(), start, *start) != start || !passes(*start)) continue;
      const std::uint64_t level =
          start != starts.begin()
              ? all
              : greatest(all, [&](std::uint64_t n) { return passes(sampled(n)); });
      Ranges ranges = start == starts.begin() ? sampled(level) : *start;
      for (const Ranges& limit : {sampled(std::min(level + 1, all)), sampled(all), proved, widest})
        ranges = widened(ranges, limit, passes);
      // Near some values a target has room only for a constant.
      if (!best || shortest(ranges, widest) > 2 * shortest(*best, widest)) best = ranges;
    }
    for (const auto& [tensor, declared] : before) draft_.set(tensor, declared);
    if (best) saturate(*best);
  }

  // A state's range has to hold its first value.
  Range with_initial_state(TensorId tensor, Range range) const {
    const auto input = std::ranges::find(graph_.inputs, tensor, &whg1::Input::tensor);
    return input != graph_.inputs.end() && input->kind == whg1::InputKind::state
               ? range.joined({input->initial, input->initial})
               : range;
  }

  // The new policies that a tensor's interval reaches before any other.
  std::set<TensorId> policies_after(TensorId start) const {
    std::set<TensorId> policies;
    std::set<TensorId> seen;
    for (std::vector open{start}; !open.empty() && seen.size() < most_merged_across;) {
      const TensorId tensor = open.back();
      open.pop_back();
      for (const NodeId reader : draft_.readers_of(tensor)) {
        for (const TensorId output : graph_.nodes[reader].outputs) {
          if (is_changed(output)) {
            policies.insert(output);
          } else if (seen.insert(output).second) {
            open.push_back(output);
          }
        }
      }
    }
    return policies;
  }

  // One policy before a fork may do the work of several after it.
  void merge_at(TensorId fork) {
    const std::vector<NodeId>& readers = draft_.readers_of(fork);
    const bool forks = readers.size() > 1 ||
                       (readers.size() == 1 && graph_.nodes[readers.front()].outputs.size() > 1);
    if (!forks || is_late() || is_changed(fork)) return;
    const std::set<TensorId> later = policies_after(fork);
    if (later.size() < 2 || !fits(last_) || !tighten(fork)) return;
    std::map<TensorId, whg1::TensorDecl> removed;
    for (const TensorId tensor : later) {
      const whg1::TensorDecl before = graph_.tensors[tensor];
      if (!is_late() && try_policy(tensor, draft_.original(tensor), last_))
        removed[tensor] = before;
    }
    if (removed.size() > 1) return;
    for (const auto& [tensor, declared] : removed) draft_.set(tensor, declared);
    draft_.set(fork, draft_.original(fork));
  }

  void widen(TensorId id) {
    if (!fits(last_)) return;
    effort_.progress(fmt::format("widening the policy of tensor {}", id.value));
    saturate(widened({{id, graph_.tensors[id].range}}, {{id, draft_.widest(id)}},
                     [&](const Ranges& ranges) {
                       saturate(ranges);
                       return !is_late() && fits(last_);
                     }));
  }

  const Goal& goal_;
  const SampleRanges* samples_;
  const bounds::Effort& effort_;
  Draft draft_;
  const whg1::Graph& graph_;
  NodeId last_;
  bool ran_out_ = false;
};

}  // namespace

Repair choose_policies(const audit::GraphFacts& original, const Goal& goal,
                       const SampleRanges* samples, const bounds::Effort& effort) {
  return Chooser(original, goal, samples, effort).run();
}

}  // namespace wai::fit
