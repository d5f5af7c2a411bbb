#include "certifier/audit/rounds.hpp"

#include <ranges>

#include "bounds/search/patterns.hpp"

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

class Rounds {
 public:
  Rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort, Outcome elsewhere)
      : analysis_(analysis),

        effort_(effort),
        is_refuted_elsewhere_(elsewhere == Outcome::fails),
        nodes_(analysis, target, effort) {}

  Judgements run() && {
    nodes_.judge_first_that_operands_refute();
    seek_verdict();
    if (analysis_.depth() == Depth::figures && is_refuted() && !is_large())
      search_a_little_further();
    if (analysis_.depth() == Depth::outcome) {
      test_proof(present_stretch(), least_share);
    } else {
      add_figures(analysis_.depth() == Depth::figures ? brief_figures : full_figures);
    }
    if (analysis_.depth() == Depth::time_limit) search_until_time_is_up();
    judge_some_more();
    return std::move(nodes_).finish();
  }

 private:
  bool is_refuted() const { return is_refuted_elsewhere_ || nodes_.is_refuted(); }
  bool is_done() const {
    return nodes_.all_hold() || (is_refuted() && analysis_.depth() < Depth::every_node);
  }
  Stretch present_stretch() const { return focus_.value_or(analysis_.stretches().front()); }
  bool is_large() const { return analysis_.stretches().size() > 1; }
  double per_stretch(double share) const {
    return std::max(share / static_cast<double>(analysis_.stretches().size()), least_share);
  }

  void judge(Stretch stretch, const JudgedNodes::Predicate& is_stale = {}) {
    tasks_.clear();
    tasks_ = nodes_.judge(stretch, {.is_in_time_too = is_refuted() && is_done()}, is_stale);
  }

  // Each step goes over all nodes before a costlier one begins.
  void seek_verdict() {
    for (const double share : early_shares) {
      search_each_stretch([&] {
        analysis_.depth() == Depth::outcome ? search_for_any(per_stretch(share))
                                            : search_widely(per_stretch(share));
      });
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

  // It takes half as long to some witness, which is seldom the most telling one.
  void search_for_any(double share) {
    try_patterns(bounds::pattern_count, share);
    run_tasks(16, share);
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
    tighten_and_judge(nodes_.to_tighten(), least_share);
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
    std::set<NodeId> to_tighten = nodes_.over_limit();
    if (!is_refuted() || !is_large()) to_tighten.merge(nodes_.might_shed_rewrites());
    const bool is_tighter =
        analysis_.tighten(to_tighten, shares.proof, shares.proof_if_capped) || is_tightened_;
    const std::set<NodeId> over_limit = nodes_.over_limit();
    const bool is_brief = is_done() && is_refuted();
    for (const Stretch stretch :
         is_brief ? std::vector{present_stretch()} : analysis_.stretches()) {
      if (effort_.expired()) return;
      analysis_.focus_on(*(focus_ = stretch));
      test_proof(stretch, per_stretch(shares.patterns));
      analysis_.search_widest(
          {over_limit.lower_bound(stretch.first), over_limit.lower_bound(stretch.end)},
          is_brief ? shares.search_if_refuted : per_stretch(shares.search));
      judge(stretch, [&](const Judgement& settled) {
        return is_tighter || settled.sums || settled.fails();
      });
    }
  }

  // The first nodes of a refuted model are worth a line each, even with no search.
  void judge_some_more() {
    for (const Stretch stretch : analysis_.stretches() | std::views::take(stretches_for_figures)) {
      if (!nodes_.any_in(stretch, std::not_fn(&Judgement::is_judged)) || !may_judge()) continue;
      focus_.reset();
      enter(stretch);
    }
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
      if (!nodes_.any_in(stretch, std::not_fn(&Judgement::holds))) continue;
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
    patterned_.insert(present_stretch().first);
    judge(present_stretch());
  }

  void run_tasks(std::size_t breadth, double share) {
    if (!wants_search()) return;
    analysis_.run_tasks(tasks_, breadth, share);
    judge(present_stretch());
  }

  void tighten(double share) {
    if (!is_done()) tighten_and_judge(nodes_.to_tighten(), share);
  }

  void tighten_and_judge(const std::set<NodeId>& nodes, double share) {
    if (!analysis_.tighten(nodes, share)) return;
    is_tightened_ = true;
    focus_.reset();
    for (const Stretch stretch : analysis_.stretches()) {
      if (nodes_.any_in(stretch, std::not_fn(&Judgement::holds)) && may_judge()) enter(stretch);
    }
  }

  Analysis& analysis_;

  const bounds::Effort& effort_;
  bool is_refuted_elsewhere_;
  JudgedNodes nodes_;
  std::vector<bounds::SearchTask> tasks_;
  std::optional<Stretch> focus_;  // whose tasks are the present ones
  std::set<NodeId> patterned_;    // the first node of each stretch that has had patterns
  std::size_t judged_after_time_ = 0;
  bool is_tightened_ = false;
};

}  // namespace

Judgements judge_in_rounds(Analysis& analysis, const Target& target, const bounds::Effort& effort,
                           Outcome elsewhere) {
  return Rounds(analysis, target, effort, elsewhere).run();
}

}  // namespace wai::audit
