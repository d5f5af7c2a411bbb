#include <fmt/format.h>

#include "certifier/analysis/figures.hpp"
#include "certifier/diff/diff.hpp"
#include "report/printable.hpp"
#include "report/verdict.hpp"

namespace wai::diff {
namespace {

using bounds::Profile;
using report::Column;
using report::Figure;
using report::Finding;
using report::Outcome;
using RolePair = std::pair<const report::CertifiedRole*, const report::CertifiedRole*>;

// By name. A lone graph stands for the other whatever they are called.
std::vector<RolePair> paired_roles(const report::Certificate& old, const report::Certificate& now) {
  if (old.roles.size() == 1 && now.roles.size() == 1)
    return {{&old.roles.front(), &now.roles.front()}};
  std::map<std::string_view, const report::CertifiedRole*> left;
  for (const report::CertifiedRole& role : old.roles) left.emplace(role.name, &role);
  std::vector<RolePair> pairs;
  for (const report::CertifiedRole& role : now.roles) {
    const auto found = left.extract(role.name);
    pairs.emplace_back(found ? found.mapped() : nullptr, &role);
  }
  for (const auto& [name, role] : left) pairs.emplace_back(role, nullptr);
  return pairs;
}

// Of those whose width changed: one that no longer fits, else a sum, else the nearest to its limit.
const Figure* chief_change(const report::NodeFigures& node) {
  report::NodeFigures changed;
  std::ranges::copy_if(node.figures, std::back_inserter(changed.figures), [](const Figure& one) {
    return one.before && one.before->bits() != one.certified->bits();
  });
  if (changed.figures.empty()) return nullptr;
  const auto sum = std::ranges::find_if(changed.figures, &Figure::is_sum);
  const Figure& chief = changed.lead().fits && sum != changed.figures.end() ? *sum : changed.lead();
  return &*std::ranges::find(node.figures, chief.name(), &Figure::name);
}

class Comparison {
 public:
  Comparison(const report::Certificate& old, const report::Certificate& now)
      : old_(verdict_of(old)),
        now_(verdict_of(now)),
        has_several_graphs_(now.roles.size() > 1),
        are_files_equal_(old.set_digest == now.set_digest) {
    limits_.profile = old_.best() == Profile::acc32 || now_.best() == Profile::acc32
                          ? Profile::acc32
                          : Profile::acc64;
    for (const Profile profile : bounds::profiles) {
      if (!old_.unmet(profile) && now_.unmet(profile)) lost_.push_back(profile);
    }
    for (const auto& [then, role] : paired_roles(old, now)) {
      if (then != nullptr && role != nullptr) {
        add_graph(*then, *role);
        continue;
      }
      const bool is_new = role != nullptr;
      const std::string& name = (is_new ? role : then)->name;
      changes_.findings.push_back({.rule = is_new ? rules::added : rules::removed,
                                   .outcome = Outcome::holds,
                                   .message = fmt::format("{} was {}", report::graph_words(name),
                                                          is_new ? "added" : "removed"),
                                   .graph = name});
    }
  }

  Changes finish() && {
    Finding verdict = lost_.empty() ? kept_profiles() : lost_profiles();
    changes_.summary = verdict.message;
    changes_.findings.insert(changes_.findings.begin(), std::move(verdict));
    return std::move(changes_);
  }

 private:
  // As `explain` numbers and names it.
  static report::NodeFigures figures_of(NodeId id, const report::CertifiedGraph& graph) {
    report::NodeFigures node = audit::certified_figures(id, graph);
    node.id = graph.source_of(id).node;
    return node;
  }

  Finding& add(const report::Rule& rule, const std::string& graph, const report::NodeFigures& node,
               std::string_view what) {
    const std::string words = fmt::format("{} {}", node.words(), what);
    return changes_.findings.emplace_back(
        Finding{.rule = rule,
                .outcome = Outcome::holds,
                .message = has_several_graphs_ ? report::in_graph(graph, words) : words,
                .graph = graph,
                .node = node.id,
                .origin = operator_of(node.origin),
                .is_detail = true});
  }

  void add_graph(const report::CertifiedRole& old_role, const report::CertifiedRole& role) {
    // A certificate has only the expanded nodes of a foreign model.
    const bool has_origins = !old_role.graph->sources.empty() && !role.graph->sources.empty();
    const auto old = has_origins ? unexpanded(old_role.graph) : old_role.graph;
    const auto now = has_origins ? unexpanded(role.graph) : role.graph;
    const Alignment alignment = align(*old, *now);
    const auto number = [](const char* title) { return Column{title, Column::Kind::number}; };
    report::Section table{
        .title = fmt::format("Changes in {}, in bits against {}", report::graph_words(role.name),
                             name_of(*limits_.profile)),
        .columns = {number("node"),
                    {"operator"},
                    {"value"},
                    number("before"),
                    number("after"),
                    number("limit"),
                    number("headroom"),
                    {"change"}}};
    std::vector<whg1::SharedOrigin> origins;
    const auto add_row = [&](const report::NodeFigures& node, const Figure& figure) {
      origins.push_back(node.origin);
      table.rows.push_back(
          {std::to_string(node.id.value), std::string(node.op), std::string(figure.name()),
           figure.bits_text(figure.before), figure.bits_text(figure.certified), figure.limit_text(),
           figure.headroom_text(), std::string(changes_.findings.back().rule.name)});
    };

    report::Chart chart{role.name, std::string(name_of(*limits_.profile))};
    std::vector<bool> is_kept(old->nodes.size());
    for (NodeId id; id < alignment.end_id(); ++id.value) {
      report::NodeFigures node = figures_of(id, *now);
      set_limits(node, limits_);
      if (const std::optional<NodeId> then = alignment[id]) {
        is_kept[then->value] = true;
        for (const Figure& before : figures_of(*then, *old).figures) {
          const auto same = std::ranges::find(node.figures, before.name(), &Figure::name);
          if (same != node.figures.end()) same->before = before.certified;
        }
        if (const Figure* figure = chief_change(node))
          add_row(node, add_width(role.name, node, *figure));
      } else {
        add(rules::added, role.name, node, "was added");
        add_row(node, node.lead());
      }
      if (chart.nodes.empty() || chart.nodes.back().id != node.id)
        chart.nodes.push_back(std::move(node));
    }
    for (NodeId id; id < old->nodes.end_id(); ++id.value) {
      if (is_kept[id.value]) continue;
      const report::NodeFigures node = figures_of(id, *old);
      add(rules::removed, role.name, node, "of the old model was removed");
      add_row(node, {.of = node.lead().of, .before = node.lead().certified});
    }
    add_origins(table, origins);
    if (!table.rows.empty()) changes_.tables.push_back(std::move(table));
    if (!chart.nodes.empty()) changes_.charts.push_back(std::move(chart));
  }

  const Figure& add_width(const std::string& graph, const report::NodeFigures& node,
                          const Figure& figure) {
    const bool grew = figure.certified->bits() > figure.before->bits();
    Finding& finding =
        add(grew ? rules::wider : rules::narrower, graph, node,
            fmt::format("{} from {} to {} bits", grew ? "grew" : "shrank",
                        figure.bits_text(figure.before), figure.bits_text(figure.certified)));
    finding.key = figure.name();
    finding.expected = figure.bits_text(figure.before);
    finding.actual = figure.bits_text(figure.certified);
    if (grew) growths_.push_back({figure.headroom(), finding});
    finding.message += fmt::format(
        " in {}, {}", figure.name(),
        figure.fits ? fmt::format("which leaves {} of {}", figure.headroom(), figure.limit->value)
                    : fmt::format("past the limit of {}", figure.limit->value));
    return figure;
  }

  Finding lost_profiles() const {
    const report::Failure& failure = now_.unmet(lost_.back()).value();
    const auto growth = std::ranges::find_if(growths_, [&](const Growth& one) {
      return failure.misfit.cause == bounds::Misfit::Cause::width &&
             one.finding.graph == failure.graph && one.finding.node == failure.node() &&
             one.headroom < 0;
    });
    Finding finding =
        growth != growths_.end() ? growth->finding : judge_profile(now_, lost_.back());
    finding.rule = rules::profile_lost;
    finding.outcome = Outcome::fails;
    finding.is_detail = false;
    finding.message =
        fmt::format("lost {}{}: {}", name_of(lost_.front()), lost_.size() > 1 ? " and acc64" : "",
                    growth != growths_.end() ? finding.message : describe(failure));
    return finding;
  }

  Finding kept_profiles() const {
    std::string verdict = "still meets neither profile";
    if (now_.best())
      verdict = fmt::format("{} {}", now_.best() == old_.best() ? "still meets" : "gained",
                            name_of(*now_.best()));
    if (now_.best() == Profile::acc64) verdict += " but not acc32";
    std::string counts;
    for (const report::Rule& rule : {rules::wider, rules::narrower, rules::added, rules::removed}) {
      if (const auto count = std::ranges::count(changes_.findings, rule, &Finding::rule))
        counts +=
            counts.empty()
                ? fmt::format("{} {}", report::counted(static_cast<std::size_t>(count), "node"),
                              rule.name)
                : fmt::format(", {} {}", count, rule.name);
    }
    if (counts.empty()) counts = are_files_equal_ ? "nothing changed" : "no node's width changed";
    if (!growths_.empty()) {
      const Growth& nearest = *std::ranges::min_element(growths_, {}, &Growth::headroom);
      counts = fmt::format("{} ({})", nearest.finding.message, counts);
    }
    return {.rule = rules::profile, .outcome = Outcome::holds, .message = verdict + ": " + counts};
  }

  struct Growth {
    std::int64_t headroom;
    Finding finding;  // without the limit in its message
  };

  report::Verdict old_;
  report::Verdict now_;
  bool has_several_graphs_;
  bool are_files_equal_;
  audit::Target limits_;  // the strictest profile that either meets
  std::vector<Profile> lost_;
  std::vector<Growth> growths_;
  Changes changes_;
};

}  // namespace

Changes changes_between(const report::Certificate& old, const report::Certificate& now) {
  return Comparison(old, now).finish();
}

}  // namespace wai::diff
