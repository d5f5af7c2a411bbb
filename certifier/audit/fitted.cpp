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

}  // namespace

std::vector<report::Finding> judge_goal(const certifier::Model& fitted, const Goal& goal,
                                        Settings settings) {
  if (goal.is_standards) {
    report::Finding verdict =
        judge_profile(verdict_of(certify(fitted)), goal.target.profile.value());
    verdict.file = fitted.set.file;
    return {verdict};
  }
  settings.wants_figures = false;
  settings.input_ranges.clear();
  return findings_of(audit_model(fitted, {}, goal.target, {}, settings), goal.target.name);
}

// A clamp is known on an interval by what it makes of the two ends.
bool act_alike(const whg1::TensorDecl& old, const whg1::TensorDecl& now,
               const bounds::NodeProof& proof) {
  if (old == now) return true;
  if (!proof.proved) return false;
  const Interval results = proof.result();
  return !may_refuse(old, results) && !may_refuse(now, results) &&
         after_policy(results, old) == after_policy(results, now);
}

std::optional<std::vector<report::Change>> policy_changes(const GraphFacts& original,
                                                          const certifier::Role& fitted) {
  const whg1::Graph& old = original.model->graph;
  const whg1::LoadedGraph loaded = fitted.load_bytes();
  const whg1::Graph& now = loaded.graph;
  if (!differ_only_in_policies(old, fitted, now)) return std::nullopt;

  const Table<TensorId, Interval> certified = tensor_intervals(now, bounds::bound_graph(loaded));
  std::vector<report::Change> changes;
  // What was proved of the original says nothing of a tensor that an earlier change may reach.
  std::vector<bool> may_differ(old.tensors.size());
  const auto compare = [&](TensorId id, bool keeps_values) {
    may_differ[id.value] = !keeps_values;
    const whg1::TensorDecl& tensor = now.tensors[id];
    if (tensor == old.tensors[id]) return;
    changes.push_back(
        {fitted.name, id, tensor.policy,
         tensor.policy == Policy::derived ? certified[id] : Interval::of(tensor.range),
         keeps_values});
  };
  for (const whg1::Input& input : old.inputs)
    compare(input.tensor, old.tensors[input.tensor] == now.tensors[input.tensor]);
  for (NodeId id; id < old.nodes.end_id(); ++id.value) {
    const whg1::Node& node = old.nodes[id];
    const bool reads_the_same =
        std::ranges::none_of(node.inputs, [&](TensorId input) { return may_differ[input.value]; });
    for (const TensorId output : node.outputs) {
      compare(output, reads_the_same && act_alike(old.tensors[output], now.tensors[output],
                                                  original.proved.nodes[id]));
    }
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
  return {.rule = change.is_harmless ? rules::harmless : rules::changed,
          .outcome = change.is_harmless || allows_change ? Outcome::holds : Outcome::fails,
          .message = fmt::format(
              "{} {}, which {}",
              report::in_graph(change.graph, fmt::format("tensor {}", change.tensor.value)), what,
              change.is_harmless ? "provably changes no value"
                                 : "is not proved harmless, and may change real values"),
          .graph = change.graph,
          .is_condition = !change.is_harmless};
}

}  // namespace wai::audit
