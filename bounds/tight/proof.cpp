#include "bounds/tight/proof.hpp"

#include <fmt/format.h>

#include <deque>

#include "bounds/tight/linear.hpp"
#include "whg1/refusal.hpp"

namespace wai::bounds {
namespace {

// A small file can double a tensor's runs at every node, so they are capped: for one node's inputs,
// and, of those that no stored array backs, in all.
constexpr std::size_t most_input_runs = std::size_t{1} << 16U;
constexpr std::size_t most_paired_runs = std::size_t{1} << 20U;
constexpr std::size_t most_runs = std::size_t{1} << 19U;
// A kept run and a step's fact take nearly a kilobyte each. So many of each are allowed, and one
// more for so many bytes of weights.
constexpr std::size_t bytes_per_fact = 2048;
constexpr std::size_t kept_runs_allowed = std::size_t{1} << 13U;
constexpr std::size_t step_facts_allowed = std::size_t{1} << 15U;

void keep_within(const NodeBounds& certified, NodeProof& proof) {
  for (ChannelProof& run : proof.runs) {
    Intermediates common;
    common.reserve(static_cast<std::size_t>(std::ranges::distance(run.intermediates)));
    for (const auto& [key, interval] : run.intermediates)
      common.record(key, run.channels, common_part(interval, certified.intermediates.at(key)));
    run.intermediates = std::move(common);
    run.result = common_part(run.result, certified.outputs.front().result);
  }
}

// For a convolution when there is no time left to read its weights. The certified accumulator holds
// every sum without the bias too.
NodeProof as_certified(const Kernel& kernel, const NodeBounds& certified) {
  const Interval& sums = certified.intermediates.at(kernel.keys.acc);
  NodeProof proof;
  for (std::uint32_t channel = 0; channel < kernel.out_channels; ++channel) {
    proof.runs.push_back({{channel, 1},
                          certified.intermediates,
                          certified.outputs.front().result,
                          SumBounds{certified.intermediates.at(kernel.keys.term), sums, sums}});
  }
  return proof;
}

// Of a node that is proved and does not saturate, from what is proved of its inputs or, once the
// time is up, from the certificate.
NodeProof prove_again(const whg1::LoadedGraph& loaded, NodeId id, const NodeBounds& certified,
                      const Proof& known, bool is_hurried) {
  const whg1::Node& node = loaded.graph.nodes[id];
  if (const auto kernel = Kernel::of(loaded.graph, node); kernel && is_hurried)
    return as_certified(*kernel, certified);
  std::vector<ChannelIntervals> inputs;
  for (const TensorId input : node.inputs) inputs.push_back(known.tensors[input]);
  NodeProof proof = bound_channels(loaded, node, inputs, Reach::inside);
  if (proof.proved) keep_within(certified, proof);
  return proof;
}

class Prover {
 public:
  Prover(const whg1::LoadedGraph& loaded, const GraphBounds& certified, const LinearPlan& linear,
         const Effort& effort)
      : loaded_(loaded),
        graph_(loaded.graph),
        certified_(certified),
        certified_tensors_(tensor_intervals(graph_, certified)),
        linear_(linear.nodes),
        linear_work_(linear.most_work),
        share_if_capped_(linear.share_if_capped),
        earlier_(linear.earlier),
        extra_facts_(bytes_of_weights(graph_) / bytes_per_fact),
        effort_(effort),
        trusted_(graph_.tensors.size(), true),
        anywhere_(linear.nodes.empty() ? 0 : graph_.tensors.size()),
        steps_(anywhere_.size()),
        last_use_(whg1::last_uses(graph_)),
        linear_prover_(graph_, steps_, effort) {
    proof_.tensors.resize(graph_.tensors.size());
    drop_first_linear_nodes();
    proof_.prove_again = [&loaded, &certified, expired = effort.expired](const Proof& known,
                                                                         NodeId id) {
      return prove_again(loaded, id, certified[id], known, expired());
    };
  }

  Proof run() && {
    for (const whg1::Input& input : graph_.inputs) {
      const TensorId tensor = input.tensor;
      proof_.tensors[tensor] = {graph_.tensors[tensor].channels, certified_tensors_[tensor]};
      if (!linear_.empty()) add_step(tensor, nullptr, {proof_.tensors[tensor]}, nullptr, {});
    }
    for (NodeId id; id < graph_.nodes.end_id(); ++id.value) {
      const bool is_late = effort_.expired();
      proof_.kept.add(is_late && can_wait(id) ? leave_as_certified(id) : prove_node(id, is_late));
      if (earlier_ != nullptr && effort_.expired()) return with_earlier_from(id);
    }
    return std::move(proof_);
  }

 private:
  Proof with_earlier_from(NodeId first) {
    proof_.kept.resize(graph_.nodes.size());
    for (NodeId id = first; id < graph_.nodes.end_id(); ++id.value) {
      proof_.kept[id] = earlier_->kept[id];
      for (const TensorId output : graph_.nodes[id].outputs)
        proof_.tensors[output] = earlier_->tensors[output];
    }
    proof_.capped.insert(first);
    return std::move(proof_);
  }

  bool is_trusted(NodeId id) const {
    return !certified_[id].saturated &&
           std::ranges::all_of(graph_.nodes[id].inputs,
                               [&](TensorId input) { return trusted_[input.value]; });
  }

  // Whether prove_again() may stand for the node.
  bool can_wait(NodeId id) const {
    return kept_runs_ > kept_runs_allowed + extra_facts_ && is_trusted(id) &&
           !is_any_value(graph_.nodes[id].origin);
  }

  SharedNodeProof leave_as_certified(NodeId id) {
    proof_.capped.insert(id);
    for (const TensorId output : graph_.nodes[id].outputs)
      proof_.tensors[output] = {graph_.tensors[output].channels, certified_tensors_[output]};
    return nullptr;
  }

  std::vector<ChannelIntervals> inputs_of(NodeId id,
                                          const Table<TensorId, ChannelIntervals>& tensors) {
    const whg1::Node& node = graph_.nodes[id];
    std::size_t runs = 0;
    for (const TensorId input : node.inputs) runs += tensors[input].runs().size();
    const bool paired =
        std::holds_alternative<whg1::Apply>(node.op) || std::holds_alternative<whg1::Gram>(node.op);

    const bool affordable = runs <= most_input_runs && runs_ + runs <= most_runs &&
                            (!paired || runs * runs <= most_paired_runs) && !effort_.expired();
    const bool coarsen = runs > node.inputs.size() && !affordable;
    if (coarsen) proof_.capped.insert(id);
    is_coarse_ = is_coarse_ || coarsen;
    if (!coarsen && !Kernel::of(graph_, node)) runs_ += runs - node.inputs.size();

    std::vector<ChannelIntervals> inputs;
    for (const TensorId input : node.inputs) {
      const ChannelIntervals& fine = tensors[input];
      // The certified interval holds beyond the borders too, and takes no time to find.
      inputs.push_back(coarsen || is_any_value(node.origin)
                           ? ChannelIntervals(fine.channels(), certified_tensors_[input])
                           : fine);
    }
    return inputs;
  }

  SharedNodeProof prove_node(NodeId id, bool is_late) {
    const whg1::Node& node = graph_.nodes[id];
    const std::optional<Kernel> kernel = Kernel::of(graph_, node);
    const bool hurried = kernel && is_late;
    if (hurried) proof_.capped.insert(id);
    is_coarse_ = hurried;
    NodeProof proof =
        hurried ? as_certified(*kernel, certified_[id])
                : bound_channels(loaded_, node, inputs_of(id, proof_.tensors), Reach::inside);
    proof.proved = proof.proved && is_trusted(id);

    const bool feeds_linear =
        proof.proved && !effort_.expired() && !linear_.empty() && id < *linear_.rbegin();
    std::optional<NodeProof> anywhere;
    if (feeds_linear && is_linear(graph_, node)) {
      // Beyond the borders a convolution still reads only real values and zeros.
      anywhere = bound_channels(loaded_, node, inputs_of(id, kernel ? proof_.tensors : anywhere_),
                                Reach::anywhere);
    }
    ByPlace<Interval> sums;
    if (proof.proved && !hurried && linear_.contains(id))
      sums = tighten(id, proof, anywhere && anywhere->proved ? &*anywhere : nullptr);
    if (proof.proved) keep_within(certified_[id], proof);

    for (const TensorId output : node.outputs) {
      trusted_[output.value] = proof.proved;
      proof_.tensors[output] =
          proof.proved
              ? within_certified(after_policy(proof, graph_.tensors[output]), output)
              : ChannelIntervals(graph_.tensors[output].channels, certified_tensors_[output]);
      if (feeds_linear)
        add_step(output, &node, {proof_.tensors[output], &proof}, anywhere ? &*anywhere : nullptr,
                 sums);
    }
    if (proof.proved && !is_coarse_ && sums.empty() && can_wait(id)) return nullptr;
    kept_runs_ += proof.runs.size();
    return std::make_shared<const NodeProof>(std::move(proof));
  }

  // Forms then stop short of the oldest tensors. One that a later node reads is needed most, and
  // stays while others can go.
  void make_room_for_steps(NodeId now) {
    for (std::size_t spared = 0; step_facts_ > facts_allowed_ && with_steps_.size() > 1;) {
      const TensorId oldest = with_steps_.front();
      with_steps_.pop_front();
      if (last_use_[oldest] > now && spared++ < with_steps_.size()) {
        with_steps_.push_back(oldest);
      } else {
        step_facts_ -= std::exchange(steps_[oldest], {}).values.inside.size();
      }
    }
  }

  // Each node that is tightened is kept, so of too many only the last are.
  void drop_first_linear_nodes() {
    std::size_t channels = 0;
    for (const NodeId id : linear_) channels += graph_.channels_out(graph_.nodes[id]);
    while (channels > facts_allowed_ && linear_.size() > 1) {
      channels -= graph_.channels_out(graph_.nodes[*linear_.begin()]);
      proof_.capped.insert(linear_.extract(linear_.begin()));
    }
  }

  ChannelIntervals within_certified(const ChannelIntervals& values, TensorId tensor) const {
    ChannelIntervals within;
    for (const auto& run : values.runs())
      within.append(run.channels.count, common_part(run.interval, certified_tensors_[tensor]));
    return within;
  }

  // What one node does not use of its share is left to the later ones.
  ByPlace<Interval> tighten(NodeId id, NodeProof& inside, NodeProof* anywhere) {
    effort_.progress(fmt::format("proving node {} of {}", id.value, graph_.nodes.size()));
    const double share = linear_work_ / static_cast<double>(linear_.size() - tightened_++);
    LinearProver::Tightened done = effort_.expired()
                                       ? LinearProver::Tightened{true}
                                       : linear_prover_.tighten(graph_.nodes[id], inside, anywhere,
                                                                share, share * share_if_capped_);
    if (done.capped) proof_.capped.insert(id);
    linear_work_ -= done.work;
    return std::move(done.sums);
  }

  void add_step(TensorId tensor, const whg1::Node* node, const TensorFacts& inside,
                const NodeProof* anywhere, const ByPlace<Interval>& sums) {
    anywhere_[tensor] =
        anywhere != nullptr ? after_policy(*anywhere, graph_.tensors[tensor]) : inside.values;
    if (anywhere != nullptr && !anywhere->proved) return;
    steps_[tensor] =
        make_step(loaded_, steps_, tensor, node, inside, {anywhere_[tensor], anywhere}, sums);
    step_facts_ += steps_[tensor].values.inside.size();
    with_steps_.push_back(tensor);
    make_room_for_steps(proof_.kept.end_id());
  }

  const whg1::LoadedGraph& loaded_;
  const whg1::Graph& graph_;
  const GraphBounds& certified_;
  Table<TensorId, Interval> certified_tensors_;
  std::set<NodeId> linear_;
  double linear_work_;
  double share_if_capped_;
  const Proof* earlier_;
  std::size_t extra_facts_;
  std::size_t facts_allowed_ = step_facts_allowed + extra_facts_;
  const Effort& effort_;
  Proof proof_;
  std::vector<bool> trusted_;
  Table<TensorId, ChannelIntervals> anywhere_;
  Steps steps_;
  std::deque<TensorId> with_steps_;  // the oldest first
  Table<TensorId, NodeId> last_use_;
  LinearProver linear_prover_;
  std::size_t tightened_ = 0;
  bool is_coarse_ = false;  // whether the present node is proved from less than `tensors` says
  std::size_t runs_ = 0;
  std::size_t kept_runs_ = 0;
  std::size_t step_facts_ = 0;
};

}  // namespace

std::size_t bytes_of_weights(const whg1::Graph& graph) {
  std::size_t bytes = 0;
  for (const whg1::Node& node : graph.nodes) {
    if (const auto kernel = Kernel::of(graph, node)) bytes += kernel->weights.bytes().size();
  }
  return bytes;
}

ChannelIntervals after_policy(const NodeProof& proof, const whg1::TensorDecl& tensor) {
  ChannelIntervals values;
  for (const ChannelProof& run : proof.runs) {
    values.append(run.channels.count, tensor.policy == whg1::Policy::derived
                                          ? run.result
                                          : clamped(run.result, Interval::of(tensor.range)));
  }
  return values;
}

Proof prove(const whg1::LoadedGraph& loaded, const GraphBounds& certified, const LinearPlan& linear,
            const Effort& effort) {
  return Prover(loaded, certified, linear, effort).run();
}

std::set<NodeId> convolutions_behind(const whg1::Graph& graph, const std::set<NodeId>& nodes) {
  std::set<NodeId> found;
  std::vector<bool> needed(graph.tensors.size());
  for (NodeId id = graph.nodes.end_id(); id.value-- > 0;) {
    const whg1::Node& node = graph.nodes[id];
    if (!nodes.contains(id) &&
        std::ranges::none_of(node.outputs, [&](TensorId output) { return needed[output.value]; }))
      continue;
    for (const TensorId input : node.inputs) needed[input.value] = true;
    if (Kernel::of(graph, node)) found.insert(id);
  }
  return found;
}

}  // namespace wai::bounds
