#include "certifier/audit/rounds.hpp"

#include <fmt/format.h>

#include <utility>

#include "bounds/search/patterns.hpp"
#include "certifier/conditions/conditions.hpp"

namespace wai::audit {
namespace {

using bounds::Stretch;

// Shares of the work that the settings allow to a stage. A small model is mostly settled by a small
// part of the work that a large one may need.
constexpr double least_share = 2e-3;
constexpr std::array early_shares{least_share, 1e-2};
constexpr std::size_t deep_rounds = 4;
constexpr double most_share = 16;
constexpr double middle_proof_share = 0.05;

// What a settled verdict's table of widths is worth.
struct FigureShares {
  double patterns;
  double proof;
  double proof_if_capped;  // see LinearPlan
  double search;
  double search_if_refuted;
};
constexpr FigureShares brief_figures{.patterns = 0.05,
                                     .proof = 0.2,
                                     .proof_if_capped = 0.15,
                                     .search = 0.015,
                                     .search_if_refuted = 0.05};
constexpr FigureShares full_figures{
    .patterns = 1, .proof = 1, .proof_if_capped = 1, .search = 0.8, .search_if_refuted = 0.8};
constexpr std::size_t stretches_for_figures = 6;
// The stretches that are still judged, in haste, when the time is up.
constexpr std::size_t stretches_after_time = 2;

// A tighter proof may lead to a smaller offset, which the bias cannot take. That is no
// contradiction.
bool contradict(const Judgement& old, const Judgement& now) {
  if (old.holds()) return now.fails() && !old.rewrites.contains(Rewrite::offset_activations);
  return old.fails() && now.holds();
}

template <class Reason>
bool has_reason(const Judgement& judgement) {
  return std::ranges::any_of(judgement.objections, [](const Objection& one) {
    return std::holds_alternative<Reason>(one.reasons.front());
  });
}

class Rounds {
 public:
  Rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort, Outcome elsewhere)
      : analysis_(analysis),
        target_(target),
        without_rewrites_(target),
        effort_(effort),
        is_refuted_elsewhere_(elsewhere == Outcome::fails),
        nodes_(analysis.facts().certified.nodes.size(), Judgement::never_judged()) {
    without_rewrites_.allows_rewrites = false;
  }

  Judgements run() && {
    judge_first_that_operands_refute();
    seek_verdict();
    if (analysis_.depth() == Depth::figures && is_refuted() && !is_large())
      search_a_little_further();
    if (analysis_.depth() == Depth::outcome) {
      test_proof(focus_.value_or(analysis_.stretches().front()), least_share);
    } else {
      add_figures(analysis_.depth() == Depth::figures ? brief_figures : full_figures);
    }
    if (analysis_.depth() == Depth::time_limit) search_until_time_is_up();
    judge_some_more();
    const auto unjudged = std::ranges::find(nodes_, false, &Judgement::is_judged);
    if (unjudged != nodes_.end() && failing_ == 0) *unjudged = Judgement::open(reason::OutOfTime());
    return std::move(nodes_);
  }

 private:
  bool is_refuted() const { return is_refuted_elsewhere_ || failing_ > by_constants_alone_.size(); }
  bool is_done() const {
    return holding_ == nodes_.size() || (is_refuted() && analysis_.depth() < Depth::every_node);
  }
  bool is_large() const { return analysis_.stretches().size() > 1; }
  double per_stretch(double share) const {
    return std::max(share / static_cast<double>(analysis_.stretches().size()), least_share);
  }

  // What needs no look at a node's channels is the cheapest refutation of all.
  void judge_first_that_operands_refute() {
    const GraphFacts facts = analysis_.facts();
    for (NodeId id; !target_.profile && id < nodes_.end_id() && !effort_.expired(); ++id.value) {
      if (judge_node(NodeCase(facts, target_, id, effort_, {0, true})).fails())
        return judge({id, {id.value + 1}});
    }
  }

  // Each step goes over all nodes before a costlier one begins.
  void seek_verdict() {
    for (const double share : early_shares) {
      search_each_stretch([&] { search_widely(per_stretch(share)); });
      tighten(share);
    }
    tighten(middle_proof_share);
    search_each_stretch([&] { search_widely(0.1); });
    tighten(1);
    for (std::size_t round = 0; round < deep_rounds; ++round)
      search_each_stretch([&] { run_tasks(16, 1.0 / deep_rounds); });
    // Only so many reach the last nodes of a network as large as ResNet-50.
    if (analysis_.outgrows_patterns()) search_each_stretch([&] { try_patterns(2, most_share); });
  }

  // The likeliest channel of each node, then inputs that serve all channels, then further channels.
  void search_widely(double share) {
    constexpr double for_patterns = 10;
    run_tasks(1, share);
    try_patterns(3 * bounds::pattern_count, for_patterns * share);
    for (const std::size_t breadth : {2U, 8U}) run_tasks(breadth, share);
  }

  void search_until_time_is_up() {
    bool has_task = true;
    for (double share = 0.5; has_task && !effort_.expired();
         share = std::min(2 * share, most_share)) {
      has_task = false;
      search_each_stretch([&] {
        has_task = has_task || std::ranges::any_of(tasks_, [&](const auto& task) {
                     return !nodes_[task.node].fails();
                   });
        try_patterns(bounds::pattern_count, share);
        run_tasks(16, share);
      });
    }
  }

  // A small model's other nodes are mostly settled by this, too.
  void search_a_little_further() {
    if (!may_judge()) return;
    enter(analysis_.stretches().front());
    tighten_and_judge(nodes_to_tighten(), least_share);
    search_widely(early_shares.back());
  }

  // A few decodes test even a proof that needs none.
  void test_proof(Stretch stretch, double share) {
    if (patterned_.contains(stretch.first)) return;
    analysis_.focus_on(*(focus_ = stretch));
    analysis_.try_patterns({}, 4, share);
  }

  // Where the certified accumulator does not fit, a reader wants to know how near the truth comes.
  void add_figures(const FigureShares& shares) {
    if (effort_.expired()) return;
    std::set<NodeId> to_tighten = nodes_over_limit();
    if (!is_refuted() || !is_large()) to_tighten.merge(nodes_that_might_shed_rewrites());
    const bool is_tighter =
        analysis_.tighten(to_tighten, shares.proof, shares.proof_if_capped) || is_tightened_;
    const std::set<NodeId> over_limit = nodes_over_limit();
    const std::optional<Stretch> refuting = is_done() && is_refuted() ? focus_ : std::nullopt;
    for (const Stretch stretch : refuting ? std::vector{*refuting} : analysis_.stretches()) {
      if (effort_.expired()) return;
      analysis_.focus_on(*(focus_ = stretch));
      test_proof(stretch, per_stretch(shares.patterns));
      analysis_.search_widest(
          {over_limit.lower_bound(stretch.first), over_limit.lower_bound(stretch.end)},
          refuting ? shares.search_if_refuted : per_stretch(shares.search));
      judge(stretch, [&](const Judgement& settled) {
        return is_tighter || settled.sums || settled.fails();
      });
    }
  }

  // The first nodes of a refuted model are worth a line each, even with no search.
  void judge_some_more() {
    for (const Stretch stretch : analysis_.stretches() | std::views::take(stretches_for_figures)) {
      if (!has_node(stretch, std::not_fn(&Judgement::is_judged)) || !may_judge()) continue;
      focus_.reset();
      enter(stretch);
    }
  }

  bool has_node(Stretch stretch, const auto& is_such) const {
    return std::ranges::any_of(nodes_.begin() + stretch.first.value,
                               nodes_.begin() + stretch.end.value, is_such);
  }

  bool may_judge() { return !effort_.expired() || judged_after_time_++ < stretches_after_time; }

  void enter(Stretch stretch) {
    if (focus_ == stretch) return;
    analysis_.focus_on(*(focus_ = stretch));
    judge(stretch);
  }

  void search_each_stretch(const std::function<void()>& search) {
    for (const Stretch stretch : analysis_.stretches()) {
      if (is_done()) return;
      if (!has_node(stretch, std::not_fn(&Judgement::holds))) continue;
      if (!may_judge()) return;
      enter(stretch);
      search();
    }
  }

  bool wants_search() const {
    return !tasks_.empty() && !effort_.expired() &&
           !(is_done() && (analysis_.depth() == Depth::outcome || is_large()));
  }

  void try_patterns(std::size_t count, double share) {
    if (!wants_search()) return;
    analysis_.try_patterns(tasks_, count, share);
    patterned_.insert(focus_.value().first);
    judge(focus_.value());
  }

  void run_tasks(std::size_t breadth, double share) {
    if (!wants_search()) return;
    analysis_.run_tasks(tasks_, breadth, share);
    judge(focus_.value());
  }

  void tighten(double share) {
    if (!is_done()) tighten_and_judge(nodes_to_tighten(), share);
  }

  void tighten_and_judge(const std::set<NodeId>& nodes, double share) {
    if (!analysis_.tighten(nodes, share)) return;
    is_tightened_ = true;
    focus_.reset();
    for (const Stretch stretch : analysis_.stretches()) {
      if (has_node(stretch, std::not_fn(&Judgement::holds)) && may_judge()) enter(stretch);
    }
  }

  // A witness has the rq.t that the model's inner steps give. Where the target's may give another,
  // the two differences may cancel.
  Judgement judge_in_its_operator(const NodeCase& node) {
    Judgement judgement = judge_node(node);
    if (node.origin == nullptr) return judgement;
    if (has_reason<reason::InnerStepDiffers>(judgement))
      differ_inside_.insert(node.origin->op->position);
    if (differ_inside_.contains(node.origin->op->position) &&
        has_reason<reason::RoundsOtherwise>(judgement)) {
      judgement.make_undetermined(Doubt::inner_step_may_cancel);
      judgement.tasks.clear();
    }
    return judgement;
  }

  // What is settled stands, since a later proof that the clock cut short may be looser. It is
  // judged again only to bring its figures up to date, if `is_stale` says so.
  void judge(Stretch stretch, const std::function<bool(const Judgement&)>& is_stale = {}) {
    const GraphFacts facts = analysis_.facts();
    tasks_.clear();
    for (NodeId id = stretch.first; id < stretch.end; ++id.value) {
      Judgement& old = nodes_[id];
      const bool is_open = old.outcome == Outcome::undetermined || by_constants_alone_.contains(id);
      const bool may_get_cause = has_tasks_.erase(id) != 0;
      if (!is_open && (!(may_get_cause || (is_stale && is_stale(old))) || effort_.expired()))
        continue;
      Judgement now = judge_in_its_operator(
          NodeCase(facts, target_, id, effort_, {.is_in_time_too = is_refuted() && is_done()}));
      if (!is_open && contradict(old, now))
        throw Bug(fmt::format("node {} was both proved and refuted", id.value));
      // A node that was cut short says less than it did before.
      if (is_open ? !old.is_judged() || !has_reason<reason::OutOfTime>(now)
                  : now.outcome == old.outcome) {
        by_constants_alone_.erase(id);
        if (is_open && now.fails() && !facts.can_run(id)) by_constants_alone_.insert(id);
        replace(old, std::move(now));
      }
      if (!old.tasks.empty()) has_tasks_.insert(id);
      if (auto tasks = std::exchange(old.tasks, {}); facts.can_run(id))
        append(tasks_, std::move(tasks));
    }
  }

  void replace(Judgement& old, Judgement now) {
    failing_ = failing_ - (old.fails() ? 1 : 0) + (now.fails() ? 1 : 0);
    holding_ = holding_ - (old.holds() ? 1 : 0) + (now.holds() ? 1 : 0);
    old = std::move(now);
  }

  std::set<NodeId> nodes_over_limit() {
    const GraphFacts facts = analysis_.facts();
    std::set<NodeId> ids;
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      const std::optional<whg1::SumKeys> keys = facts.certified.nodes[id].sum_keys();
      if (!keys || !nodes_[id].is_judged() || serves_lowering(facts.certified, id) ||
          (!target_.profile && !nodes_[id].sums))
        continue;
      const Limit limit =
          target_.profile ? target_.limit_on(keys->acc).value() : nodes_[id].sums.value().limit;
      if (limit.admits(facts.certified.nodes[id].intermediates.at(keys->acc))) continue;
      // Without its bias, or after a rewrite, the accumulator is not the sum that is certified.

      const bool other_sum =
          nodes_[id].holds() && nodes_[id].sums &&
          !limit.admits(facts.proved.of(id)->hull(keys->acc).value_or(Interval{}));
      if (!other_sum) ids.insert(id);
    }
    return ids;
  }

  // A tighter interval answers nothing that the target leaves unstated, and only helps a refuted
  // node to a smaller remedy.
  std::set<NodeId> nodes_to_tighten() {
    std::set<NodeId> ids;
    const GraphFacts facts = analysis_.facts();
    for (NodeId id; id < nodes_.end_id(); ++id.value) {
      const auto hangs_on_intervals = [&](const Objection& one) {
        const report::Rule& rule = one.cause.rule;
        if (nodes_[id].fails())
          return rule == rules::accumulator || (!facts.can_run(id) && one.channel);
        return rule != rules::unstated && rule != rules::time_limit && rule != rules::saturated &&
               !std::holds_alternative<reason::InnerStepDiffers>(one.reasons.front());
      };
      if (std::ranges::any_of(nodes_[id].objections, hangs_on_intervals)) ids.insert(id);
    }
    return ids;
  }

  // A rewrite is used only where a node cannot hold without. A tighter interval may settle a range,
  // but hardly ever makes two roundings agree.
  std::set<NodeId> nodes_that_might_shed_rewrites() const {
    std::set<NodeId> ids;
    const GraphFacts facts = analysis_.facts();
    for (NodeId id; id < nodes_.end_id() && !effort_.expired(); ++id.value) {
      if (!nodes_[id].holds() || nodes_[id].rewrites.empty()) continue;
      const Judgement plain = judge_node(NodeCase(facts, without_rewrites_, id, effort_));
      if (!plain.fails() && std::ranges::none_of(plain.objections, [](const Objection& one) {
            return one.cause.rule == rules::rounding;
          }))
        ids.insert(id);
    }
    return ids;
  }

  Analysis& analysis_;
  const Target& target_;
  Target without_rewrites_;
  const bounds::Effort& effort_;
  bool is_refuted_elsewhere_;
  Judgements nodes_;
  std::size_t failing_ = 0;
  std::size_t holding_ = 0;
  std::optional<Stretch> focus_;  // whose tasks are the present ones
  std::set<NodeId> patterned_;    // the first node of each stretch that has had patterns
  std::size_t judged_after_time_ = 0;
  bool is_tightened_ = false;
  // Refuted with no run. A tighter proof may yet find that the channel at fault is constant.
  std::set<NodeId> by_constants_alone_;
  std::set<NodeId> has_tasks_;
  std::set<std::uint32_t> differ_inside_;  // operators
  std::vector<bounds::SearchTask> tasks_;
};

}  // namespace

Judgements judge_in_rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort,
                           Outcome elsewhere) {
  return Rounds(analysis, target, effort, elsewhere).run();
}

}  // namespace wai::audit
