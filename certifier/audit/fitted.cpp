#include "certifier/audit/fitted.hpp"

#include <fmt/format.h>

#include "certifier/audit/matrix.hpp"
#include "report/printable.hpp"
#include "report/verdict.hpp"
#include "whg1/writer.hpp"

namespace wai::audit {
namespace {

using whg1::Policy;

bool may_refuse(const whg1::TensorDecl& tensor, const Interval& results) {
  return tensor.policy == Policy::check && !Interval::of(tensor.range).holds(results);
}

bool differ_only_in_policies(whg1::Graph old, const certifier::Role& fitted,
                             const whg1::Graph& now) {
  if (old.tensors.size() != now.tensors.size()) return false;
  for (TensorId id; id < old.tensors.end_id(); ++id.value) {
    old.tensors[id].policy = now.tensors[id].policy;
    old.tensors[id].range = now.tensors[id].range;
  }
  return write_graph(old).joined() == fitted.bytes.joined();
}

// What was proved of the original says nothing of a tensor that an earlier change may reach.
std::vector<bool> tensors_that_may_differ(const GraphFacts& original, const whg1::Graph& now,
                                          std::optional<whg1::InputKind> differing) {
  const whg1::Graph& old = original.model->graph;
  std::vector<bool> may_differ(old.tensors.size());
  for (const whg1::Input& input : old.inputs) {
    may_differ[input.tensor.value] =
        input.kind == differing || !act_alike(old.tensors[input.tensor], now.tensors[input.tensor],
                                              proved_state(original, input));
  }
  for (NodeId id; id < old.nodes.end_id(); ++id.value) {
    const whg1::Node& node = old.nodes[id];
    const bool reads_change =
        std::ranges::any_of(node.inputs, [&](TensorId input) { return may_differ[input.value]; });
    for (const TensorId output : node.outputs) {
      may_differ[output.value] =
          reads_change ||
          !act_alike(old.tensors[output], now.tensors[output], proved_result(original, id));
    }
  }
  return may_differ;
}

}  // namespace

std::vector<report::Finding> judge_goal(const certifier::Model& fitted, const Goal& goal,
                                        Settings settings) {
  if (goal.is_standards) {
    report::Finding verdict =
        judge_profile(verdict_of(certify(fitted)), goal.target.profile.value());
    verdict.file = fitted.set.file;
    return {verdict};
  }
  settings.depth = Depth::outcome;
  settings.input_ranges.clear();
  return findings_of(audit_model(fitted, {}, goal.target, {}, settings), goal.target.name);
}

std::optional<Interval> proved_result(const GraphFacts& facts, NodeId writer) {
  const bounds::SharedNodeProof proof = facts.proved.of(writer);
  return proof->proved ? std::optional(proof->result()) : std::nullopt;
}

std::optional<Interval> proved_state(const GraphFacts& facts, const whg1::Input& input) {
  if (input.kind != whg1::InputKind::state) return std::nullopt;
  for (NodeId id; id < facts.certified.nodes.end_id(); ++id.value) {
    if (!facts.proved.is_proved(id)) return std::nullopt;
  }
  return hull(facts.proved.tensors[facts.model->graph.outputs[input.source]].hull(),
              Interval::point(input.initial));
}

// A clamp is known on an interval by what it makes of the two ends.
bool act_alike(const whg1::TensorDecl& old, const whg1::TensorDecl& now,
               const std::optional<Interval>& values) {
  return old == now || (values && !may_refuse(old, *values) && !may_refuse(now, *values) &&
                        after_policy(*values, old) == after_policy(*values, now));
}

std::optional<std::vector<report::Change>> policy_changes(const GraphFacts& original,
                                                          const certifier::Role& fitted) {
  const whg1::Graph& old = original.model->graph;
  const whg1::LoadedGraph loaded = fitted.load_bytes();
  const whg1::Graph& now = loaded.graph;
  if (!differ_only_in_policies(old, fitted, now)) return std::nullopt;

  const Table<TensorId, Interval> certified = tensor_intervals(now, bounds::bound_graph(loaded));
  std::vector<bool> may_differ = tensors_that_may_differ(original, now, {});
  // What differs in one decode comes back as the state of the next.
  const bool feeds_state = std::ranges::any_of(old.inputs, [&](const whg1::Input& input) {
    return input.kind == whg1::InputKind::state && may_differ[old.outputs[input.source].value];
  });
  if (feeds_state) may_differ = tensors_that_may_differ(original, now, whg1::InputKind::state);

  std::vector<report::Change> changes;
  for (TensorId id; id < now.tensors.end_id(); ++id.value) {
    const whg1::TensorDecl& tensor = now.tensors[id];
    if (tensor == old.tensors[id]) continue;
    changes.push_back(
        {fitted.name, id, tensor.policy,
         tensor.policy == Policy::derived ? certified[id] : Interval::of(tensor.range),
         !may_differ[id.value]});
  }
  return changes;
}

report::Finding judge_change(const report::Change& change, bool allows_change) {
  const std::string what =
      change.policy == Policy::derived
          ? "loses its policy"
          : fmt::format("{} {}",
                        change.policy == Policy::check ? "is checked against" : "saturates to",
                        to_text(change.range));
  const std::string_view effect = change.is_harmless ? "provably changes no value"
                                  : change.range.lo == change.range.hi
                                      ? "is not proved harmless, and makes that tensor a constant"
                                      : "is not proved harmless, and may change real values";
  return {.rule = change.is_harmless ? rules::harmless : rules::changed,
          .outcome = change.is_harmless || allows_change ? Outcome::holds : Outcome::fails,
          .message = fmt::format(
              "{} {}, which {}",
              report::in_graph(change.graph, fmt::format("tensor {}", change.tensor.value)), what,
              effect),
          .graph = change.graph,
          .is_condition = !change.is_harmless};
}

}  // namespace wai::audit
