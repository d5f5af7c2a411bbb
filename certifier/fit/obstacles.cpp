#include "certifier/fit/obstacles.hpp"

#include <fmt/format.h>

#include "certifier/audit/rounds.hpp"
#include "certifier/audit/wording.hpp"
#include "certifier/conditions/conditions.hpp"
#include "report/printable.hpp"
#include "report/verdict.hpp"

namespace wai::fit {
namespace {

using bounds::Misfit;
using report::Finding;
using report::Outcome;

class Reasoner {
 public:
  Reasoner(const Stuck& stuck, audit::Analysis& analysis, audit::Witnesses& witnesses,
           const bounds::Effort& effort)
      : stuck_(stuck),
        goal_(stuck.goal),
        analysis_(analysis),
        witnesses_(witnesses),
        effort_(effort),
        unchecked_(*analysis.facts().model),
        intervals_(unchecked_.graph.tensors.size()) {
    for (whg1::TensorDecl& tensor : unchecked_.graph.tensors)
      tensor = with_policy(tensor, whg1::Policy::derived);
  }

  Reasons run() && {
    if (goal_.is_standards) for_each_obstacle(&Reasoner::add_constant);
    if (!reasons_.findings.empty()) return std::move(reasons_);
    if (!goal_.is_standards || !stuck_.allows_change) {
      audited_ = judge_in_rounds(analysis_, goal_.target, effort_);
      for_each_obstacle(&Reasoner::add_refutation);
    }
    if (!reasons_.findings.empty()) return std::move(reasons_);
    if (goal_.is_standards && !stuck_.allows_change) {
      search_operands();
      for_each_obstacle(&Reasoner::add_wide_operands);
    }
    if (reasons_.findings.empty()) for_each_obstacle(&Reasoner::add_doubt);
    return std::move(reasons_);
  }

 private:
  void for_each_obstacle(void (Reasoner::*step)(const Obstacle&)) {
    for (const Obstacle& obstacle : stuck_.obstacles) (this->*step)(obstacle);
  }

  const whg1::Node& node(NodeId id) const { return unchecked_.graph.nodes[id]; }

  void add(NodeId id, Outcome outcome, const std::string& why) {
    const std::string words = whg1::node_words(id, name_of(node(id).op), {});
    reasons_.findings.push_back({.rule = no_repair_rule,
                                 .outcome = outcome,
                                 .message = words + ": " + why,
                                 .graph = stuck_.graph,
                                 .node = id});
  }

  void add(NodeId id, Outcome outcome, const audit::Objection& objection) {
    const report::NodeFigures figures = audit::certified_figures(id, analysis_.facts().certified);
    Finding& finding = reasons_.findings.emplace_back(
        audit::Wording{goal_.target, figures, outcome, false, true}.finding_of(objection));
    finding.graph = stuck_.graph;
    witnesses_.add(objection.shown, finding);
  }

  // By the standard's pass, if the node's operands had these intervals.
  std::optional<Misfit> misfit_with(NodeId id, const std::function<Interval(TensorId)>& operand) {
    for (const TensorId input : node(id).inputs) intervals_[input] = operand(input);
    return misfit(bound_node(unchecked_, node(id), intervals_), goal_.target.profile.value());
  }

  // Operands of 0 give each rule its narrowest intervals, unless they could cancel a bias.
  void add_constant(const Obstacle& obstacle) {
    const NodeId id = obstacle.node;
    const std::optional<Misfit> found = misfit_with(id, [](TensorId) { return Interval(); });
    const auto* rescale = std::get_if<whg1::Rescale>(&node(id).op);
    if (!found || (rescale != nullptr && rescale->requant.bias_kind == whg1::BiasKind::pre &&
                   found->cause != Misfit::Cause::parameter))
      return;
    add(id, Outcome::fails, "whatever its operands are, " + report::describe(*found));
    reasons_.findings.back().key = found->key;
    reasons_.blames_constant = true;
  }

  std::optional<bounds::Extremes> seen_in(TensorId tensor) const {
    return analysis_.facts().attained.overall(bounds::Measure::after_policy(tensor));
  }

  // A runtime that picks its kernel by type may pick another for the narrowest harmless policies.
  bool fails_with_any_type(NodeId id) const {
    if (!goal_.target.by_type) return true;
    audit::GraphFacts facts = analysis_.facts();
    audit::Wiring wiring = *facts.wiring;
    std::vector tensors = node(id).inputs;
    tensors.push_back(wiring.after_clamp(facts.certified, node(id).outputs.front()));
    for (const TensorId tensor : tensors) {
      const auto seen = seen_in(tensor);
      wiring.set_certified(tensor, seen ? seen->interval() : Interval());
    }
    facts.wiring = &wiring;
    return judge_node(audit::NodeCase(facts, goal_.target, id, effort_)).fails();
  }

  void add_refutation(const Obstacle& obstacle) {
    const audit::Judgement& audited = audited_[obstacle.node];
    if (!audited.fails() || !fails_with_any_type(obstacle.node)) return;
    const auto own =
        std::ranges::find(audited.objections, obstacle.is_about_range, audit::is_about_range);
    const bool is_found = own != audited.objections.end();
    if (stuck_.allows_change && (obstacle.is_about_range || !is_found)) return;
    add(obstacle.node, Outcome::fails, is_found ? *own : audited.objections.front());
    reasons_.blames_constant |= is_found && !obstacle.is_about_range;
  }

  void search_operands() {
    std::vector<bounds::SearchTask> tasks;
    const audit::GraphFacts facts = analysis_.facts();
    for (const Obstacle& obstacle : stuck_.obstacles) {
      const audit::NodeCase own(facts, goal_.target, obstacle.node, effort_);
      for (std::size_t k = 0; k < node(obstacle.node).inputs.size(); ++k)
        append(tasks, own.tasks_for_input_ends(k));
    }
    analysis_.focus_on({});
    analysis_.try_patterns(tasks, 16, 0.2);
    analysis_.run_tasks(tasks, 8, 0.2);
  }

  std::string operands_text(NodeId id, const std::function<Interval(TensorId)>& interval) const {
    std::string text;
    for (const TensorId tensor : std::set(node(id).inputs.begin(), node(id).inputs.end())) {
      text += fmt::format("{}{} in tensor {}", text.empty() ? "" : " and ",
                          to_text(interval(tensor)), tensor.value);
    }
    return text;
  }

  // No harmless policy is narrower than the values that real inputs give.
  void add_wide_operands(const Obstacle& obstacle) {
    const NodeId id = obstacle.node;
    std::vector<audit::Shown> shown;
    std::map<TensorId, Interval> reached;
    for (const report::CertifiedInput& input : analysis_.facts().certified.inputs) {
      if (input.kind == whg1::InputKind::data)
        reached.emplace(input.tensor, Interval::of(input.range));
    }
    for (const TensorId input : node(id).inputs) {
      if (const auto seen = seen_in(input); seen && reached.emplace(input, seen->interval()).second)
        append(shown, {{"activation", seen->least}, {"activation", seen->greatest}});
      if (!reached.contains(input)) return;
    }
    const auto operand = [&](TensorId tensor) { return reached.at(tensor); };
    const std::optional<Misfit> found = misfit_with(id, operand);
    if (!found) return;
    add(id, Outcome::fails,
        fmt::format(
            "its operands reach both ends of {}, and from there, by the standard's bound, {}",
            operands_text(id, operand), report::describe(*found)));
    reasons_.findings.back().key = found->key;
    witnesses_.add(shown, reasons_.findings.back());
  }

  void add_doubt(const Obstacle& obstacle) {
    const NodeId id = obstacle.node;
    if (obstacle.judgement) {
      const audit::Judgement& own = *obstacle.judgement;
      const bool is_certain = own.fails() && !obstacle.is_about_range;
      reasons_.blames_constant |= is_certain;
      return add(id, is_certain ? Outcome::fails : Outcome::undetermined, own.objections.front());
    }
    if (stuck_.allows_change || !goal_.is_standards)
      return add(id, Outcome::undetermined,
                 "it misses the goal even with its operands cut to one value; `wai-certify "
                 "explain` shows its widths");
    const auto proved = [&](TensorId tensor) {
      return analysis_.facts().proved.tensors[tensor].hull();
    };
    const std::optional<Misfit> found = misfit_with(id, proved);
    add(id, Outcome::undetermined,
        found ? fmt::format("its operands are proved only within {}, and from there, by the "
                            "standard's bound, {}",
                            operands_text(id, proved), report::describe(*found))
              : "its output's policy misses the goal, and no other was proved to do the same");
  }

  const Stuck& stuck_;
  const Goal& goal_;
  audit::Analysis& analysis_;
  audit::Witnesses& witnesses_;
  const bounds::Effort& effort_;
  whg1::LoadedGraph unchecked_;  // with no policies, so that the pass refuses no interval
  Table<TensorId, Interval> intervals_;
  audit::Judgements audited_;
  Reasons reasons_;
};

}  // namespace

Reasons reasons_for(const Stuck& stuck, audit::Analysis& analysis, audit::Witnesses& witnesses,
                    const bounds::Effort& effort) {
  return Reasoner(stuck, analysis, witnesses, effort).run();
}

}  // namespace wai::fit
