#include "certifier/kit/simulator.hpp"

#include "whg1/eval/exact.hpp"
#include "whg1/fast/fast.hpp"

namespace wai::kit {
namespace {

// In about nanoseconds.
constexpr double work_per_node = 20;
constexpr double work_per_value = 5;
constexpr double work_per_requantised = 40;
constexpr double work_per_weight = 1.5;

bool saturates(const whg1::Graph& graph, const whg1::Node& node) {
  return std::ranges::any_of(node.outputs, [&](TensorId output) {
    return graph.tensors[output].policy == whg1::Policy::saturate;
  });
}

class NodeRecorder : public whg1::Observer {
 public:
  void start(const whg1::Node& node, NodeRecord& record) {
    record_ = &record;
    sum_keys_ = sum_keys_of(node.op);
  }

  void intermediate(whg1::Key key, std::uint32_t /*channel*/, Int128 value) override {
    const auto widen = [value](std::int64_t& widest) {
      widest = static_cast<std::int64_t>(
          std::clamp<Int128>(std::max(value, -value), widest, any_int64.hi));
    };
    if (key == whg1::Key::rq_t) {
      next_.t = whg1::Exact(value).element();
      record_->elements.push_back(std::exchange(next_, {}));
    } else if (sum_keys_ && key == sum_keys_->acc) {
      widen(next_.widest_sum);
    } else if (sum_keys_ && key == sum_keys_->term) {
      widen(next_.widest_term);
    }
  }

 private:
  NodeRecord* record_ = nullptr;
  std::optional<whg1::SumKeys> sum_keys_;
  NodeRecord::Element next_;
};

class DecodeRecorder final : public NodeRecorder {
 public:
  DecodeRecorder(const whg1::Graph& graph, DecodeRecord& record, Simulator::Sums sums)
      : graph_(graph), record_(record), sums_(sums) {
    record.plan.resize(graph.tensors.size());
    record.tensors.resize(graph.tensors.size());
    record.nodes.resize(graph.nodes.size());
  }

  bool wants_intermediates() const override { return sums_ == Simulator::Sums::recorded; }
  void begin_node(NodeId id, std::span<const whg1::Tensor* const> /*inputs*/) override {
    id_ = id;
    start(graph_.nodes[id], record_.nodes[id]);
  }
  void result(TensorId /*tensor*/, const whg1::Tensor& values) override {
    if (saturates(graph_, graph_.nodes[id_])) record_.nodes[id_].results.push_back(values);
  }
  void stored(TensorId tensor, const whg1::Tensor& values) override {
    record_.plan[tensor] = values.size;
    record_.tensors[tensor] = values;
  }

 private:
  const whg1::Graph& graph_;
  DecodeRecord& record_;
  Simulator::Sums sums_;
  NodeId id_;
};

const whg1::Tensor& value_of(TensorId tensor, const DecodeRecord& right,
                             const FaultyDecode& faulty) {
  const auto changed = faulty.changed.find(tensor);
  return changed != faulty.changed.end() ? changed->second : right.tensors[tensor];
}

whg1::Tensor stored_as(const whg1::TensorDecl& declared, whg1::Tensor tensor) {
  for (std::int64_t& value : tensor.data) value = kit::stored_as(declared, value);
  return tensor;
}

double work_of(const whg1::Graph& graph, const whg1::Node& node, const whg1::Tensor& result,
               const NodeRecord& record) {
  const auto kernel = bounds::Kernel::of(graph, node);
  const std::size_t terms = kernel ? kernel->taps() * kernel->depth / kernel->classes() : 0;
  return work_per_value * static_cast<double>(result.data.size()) +
         static_cast<double>(record.elements.size()) *
             (work_per_requantised + work_per_weight * static_cast<double>(terms));
}

}  // namespace

Simulator::Simulator(const certifier::Role& role)
    : role_(role), runner_(role, whg1::default_cost_limit), evaluator_(whg1::fast::evaluator()) {
  for (const whg1::Node& node : graph().nodes) updates_.emplace_back(graph(), node);
}

bool Simulator::has_state() const {
  return std::ranges::count(graph().inputs, whg1::InputKind::state, &whg1::Input::kind) != 0;
}

Recording Simulator::record(const Sequence& sequence, Sums sums) const {
  whg1::Decoder decoder(graph(), whg1::default_cost_limit, evaluator_);
  Recording recording(sequence.size());
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    DecodeRecorder recorder(graph(), recording[i], sums);
    recording[i].scalars = sequence[i].scalars;
    recording[i].outputs = runner_.arrays_of(decoder.decode(sequence[i], recorder));
  }
  return recording;
}

void Simulator::run_node(NodeId id, const Fault& fault, const DecodeRecord& right,
                         FaultyDecode& faulty, Effect& effect) const {
  const whg1::Node& node = graph().nodes[id];
  const bool reads_change = std::ranges::any_of(
      node.inputs, [&](TensorId input) { return faulty.changed.contains(input); });
  const bool has_fault = fault.is_at(graph(), id);
  effect.work += work_per_node;
  if (!reads_change && !has_fault) return;
  std::vector<const whg1::Tensor*> inputs;
  for (const TensorId input : node.inputs) inputs.push_back(&value_of(input, right, faulty));

  std::vector<whg1::Tensor> outputs;
  NodeRecord fresh;
  if (!has_fault) {
    const SumUpdate::Known known{right.tensors[node.inputs.front()], right.nodes[id],
                                 right.tensors[node.outputs.front()]};
    if (auto updated = updates_[id].output_for(*inputs.front(), known, effect.work))
      outputs.push_back(std::move(*updated));
  }
  if (reads_change && outputs.empty()) {
    NodeRecorder recorder;
    recorder.start(node, fresh);
    whg1::NoObserver nobody;
    fresh.results =
        evaluator_(graph(), node, inputs, right.scalars, right.plan[node.outputs.front()],
                   has_fault ? static_cast<whg1::Observer&>(recorder) : nobody);
    effect.work += work_of(graph(), node, fresh.results.front(), right.nodes[id]);
    for (std::size_t k = 0; k < node.outputs.size(); ++k)
      outputs.push_back(stored_as(graph().tensors[node.outputs[k]], fresh.results[k]));
  }
  if (has_fault) {
    const FaultyNode at{graph(),
                        node,
                        *inputs.front(),
                        right.scalars,
                        right.plan[node.outputs.front()],
                        reads_change ? fresh : right.nodes[id],
                        effect.work};
    for (const auto& [output, index, stored] : at.edits(fault.kind)) {
      while (outputs.size() < node.outputs.size())
        outputs.push_back(right.tensors[node.outputs[outputs.size()]]);
      outputs[output].data[index] = stored;
      effect.depth = std::max<std::size_t>(effect.depth, 1);
    }
  }
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (outputs[k] == right.tensors[node.outputs[k]]) continue;
    faulty.changed.emplace(node.outputs[k], std::move(outputs[k]));
    effect.depth = std::max<std::size_t>(effect.depth, 2 + id.value);
  }
}

Effect Simulator::effect_of(const Fault& fault, const Recording& right) const {
  Effect effect;
  try {
    for (const DecodeRecord& decode : right) {
      FaultyDecode faulty;
      for (const whg1::Input& input : graph().inputs) {
        if (input.kind != whg1::InputKind::state || effect.decodes.empty()) continue;
        const auto& before = effect.decodes.back().changed;
        if (const auto state = before.find(graph().outputs[input.source]); state != before.end())
          faulty.changed.emplace(input.tensor,
                                 stored_as(graph().tensors[input.tensor], state->second));
      }
      for (NodeId id; id < graph().nodes.end_id(); ++id.value)
        run_node(id, fault, decode, faulty, effect);
      std::vector<whg1::Tensor> outputs;
      for (const TensorId output : graph().outputs)
        outputs.push_back(value_of(output, decode, faulty));
      faulty.outputs = runner_.arrays_of(std::move(outputs));
      effect.is_exposed = effect.is_exposed ||
                          !std::ranges::equal(faulty.outputs, decode.outputs, {},
                                              &certifier::Array::data, &certifier::Array::data);
      effect.decodes.push_back(std::move(faulty));
    }
  } catch (const whg1::Overflow&) {
    return {.depth = effect.depth, .work = effect.work};
  }
  return effect;
}

}  // namespace wai::kit
