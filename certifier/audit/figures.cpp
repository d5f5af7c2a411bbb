#include "certifier/audit/figures.hpp"

#include "certifier/audit/conditions.hpp"

namespace wai::audit {
namespace {

using report::Figure;

void set_limit(Figure& figure, const Limit& limit) {
  figure.limit = limit.bits();
  figure.fits = limit.admits(figure.proved ? *figure.proved : figure.certified.value());
}

// A rewrite, a bias added afterwards or wrapping makes the accumulator another sum than the
// model's.
void add_load(report::NodeFigures& node, const Load& load) {
  auto sum = std::ranges::find_if(
      node.figures, [](const Figure& figure) { return figure.key.ends_with(".acc"); });
  if (sum->proved.value_or(sum->certified.value()) != load.proved.interval()) {
    const bool still_certified = sum->certified.value().holds(load.proved.interval());
    node.figures.push_back(
        {"accumulator", still_certified ? sum->certified : std::nullopt, load.proved.interval()});
    sum = node.figures.end() - 1;
    if (!load.attained.empty()) sum->attained = load.attained.interval();
  }
  set_limit(*sum, load.limit);
}

}  // namespace

report::NodeFigures certified_figures(NodeId id, const whg1::Operator& op,
                                      const bounds::NodeBounds& certified) {
  report::NodeFigures node{id, std::string(name_of(op))};
  for (const auto& [key, interval] : certified.intermediates)
    node.figures.push_back({std::string(name_of(key)), interval});
  const Interval& result = certified.outputs.front().result;
  node.figures.push_back({"result", result});
  bounds::Hull stored;
  for (const bounds::OutputBounds& output : certified.outputs) stored.add(output.interval);
  if (stored.interval().bits() > result.bits())
    node.figures.push_back({"tensor", stored.interval()});
  return node;
}

void add_tight_figures(report::NodeFigures& node, const Knowledge& knowledge) {
  const bounds::NodeProof& proof = knowledge.proof.nodes[node.id];
  for (Figure& figure : node.figures) {
    bounds::Hull proved;
    bounds::Hull attained;
    const auto add_seen = [&](const Measure& measure) {
      if (const auto seen = knowledge.evidence.overall(measure)) attained.add(seen->interval());
    };
    if (const std::optional<Key> key = whg1::key_named(figure.key)) {
      proved.add(proof.hull(*key).value_or(figure.certified.value()));
      add_seen(Measure::of(node.id, *key));
    } else {
      const bool is_result = figure.key == "result";
      for (const TensorId output : knowledge.loaded.graph.nodes[node.id].outputs) {
        proved.add(is_result ? proof.result() : knowledge.proof.tensors[output].hull());
        add_seen(is_result ? Measure::before_policy(output) : Measure::after_policy(output));
      }
    }
    if (proof.proved) figure.proved = proved.interval();
    if (!attained.empty()) figure.attained = attained.interval();
  }
}

void set_limits(report::NodeFigures& node, const Target& target, const std::optional<Load>& load) {
  for (Figure& figure : node.figures) {
    const std::optional<Key> key = whg1::key_named(figure.key);
    if (target.profile) {
      set_limit(figure,
                Limit::of_width(allowed_bits(
                    *target.profile, key ? info_of(*key).width_class : whg1::WidthClass::tensor)));
    } else if (target.tensor && (!key || is_tensor_wide(*key))) {
      set_limit(figure, *target.tensor);
    }
  }
  if (load && !load->proved.empty()) add_load(node, *load);
}

}  // namespace wai::audit
