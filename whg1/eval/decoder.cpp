#include "whg1/eval/decoder.hpp"

#include <fmt/format.h>

#include "whg1/eval/cost.hpp"
#include "whg1/refusal.hpp"

namespace wai::whg1 {
namespace {

// Step 0: the tensor that feeds each input, or null for a state that no decode has filled yet.
std::vector<const Tensor*> sources_of(const Graph& graph, const Request& request,
                                      const std::vector<Tensor>& state) {
  const auto wanted = std::ranges::count(graph.inputs, InputKind::data, &Input::kind);
  if (std::ssize(request.inputs) != wanted) {
    throw Refusal(Code::model_mismatch, "",
                  fmt::format("the number of data inputs is {}; the graph takes {}",
                              request.inputs.size(), wanted));
  }
  std::vector<const Tensor*> sources;
  std::size_t next_data = 0;
  std::size_t next_state = 0;
  for (const Input& input : graph.inputs) {
    if (input.kind == InputKind::data) {
      sources.push_back(&request.inputs[next_data++]);
    } else {
      sources.push_back(state.empty() ? nullptr : &state[next_state++]);
    }
  }
  return sources;
}

void check_shape(const Graph& graph, const Input& input, std::uint32_t channels, Size size) {
  if (const std::uint32_t wanted = graph.tensors[input.tensor].channels; channels != wanted) {
    throw Refusal(
        Code::model_mismatch, "",
        fmt::format("its channel count is {}; the graph takes {}{}", channels, wanted,
                    size.width == wanted
                        ? ". It looks channels-last, but a graph takes [channels, height, width]; "
                          "transpose it, as numpy.moveaxis(x, -1, -3) does"
                        : ""));
  }
  if (size.height == 0 || size.width == 0) {
    throw Refusal(
        Code::model_mismatch, "",
        fmt::format("it is {}x{}; each side must be at least 1", size.height, size.width));
  }
  const Size most = input.max_size;
  if (graph.sized() && (size.height > most.height || size.width > most.width)) {
    throw Refusal(Code::too_large, "",
                  fmt::format("it is {}x{}; the most allowed is {}x{}", size.height, size.width,
                              most.height, most.width));
  }
  check_elements(graph, input.tensor, size.height, size.width);
}

std::string place_of_input(const Graph& graph, std::size_t position) {
  const bool state = graph.inputs[position].kind == InputKind::state;
  return fmt::format("input {}{}", position, state ? " (state)" : "");
}

// Step 1: the size of each input.
std::vector<Size> checked_sizes(const Graph& graph, std::span<const Tensor* const> sources) {
  std::vector<Size> sizes;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Input& input = graph.inputs[i];
    const Tensor* source = sources[i];
    const std::uint32_t channels =
        source != nullptr ? source->channels : graph.tensors[input.tensor].channels;
    sizes.push_back(source != nullptr ? source->size : sizes.front());
    try {
      check_shape(graph, input, channels, sizes.back());
    } catch (const Refusal& refusal) {
      throw refusal.within(place_of_input(graph, i));
    }
    if (source != nullptr && source->data.size() != channels * source->plane()) {
      throw Refusal(std::nullopt, place_of_input(graph, i), "its data does not fill its shape");
    }
  }
  return sizes;
}

// Step 2.
void check_scalars(const Graph& graph, const ScalarValues& values) {
  if (values.size() != graph.scalars.size()) {
    throw Refusal(Code::model_mismatch, "",
                  fmt::format("the number of scalars is {}; the graph takes {}", values.size(),
                              graph.scalars.size()));
  }
  for (ScalarId id; id < values.end_id(); ++id.value) {
    const Range range = graph.scalars[id];
    if (range.holds(values[id])) continue;
    throw Refusal(Code::field_range, fmt::format("scalar {}", id.value),
                  fmt::format("{} is outside [{}, {}]", values[id], range.lo, range.hi));
  }
}

// Step 4: the tensors of one decode, each kept until its last use.
class Evaluation {
 public:
  Evaluation(const Graph& graph, const Plan& plan, const ScalarValues& scalars,
             const Evaluator& evaluator, Observer& observer)
      : graph_(graph),
        plan_(plan),
        scalars_(scalars),
        evaluator_(evaluator),
        observer_(observer),
        tensors_(graph.tensors.size()),
        last_use_(last_uses(graph)) {}

  std::vector<Tensor> outputs(std::span<const Tensor* const> sources) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const Input& input = graph_.inputs[i];
      try {
        store(input.tensor, sources[i] != nullptr ? *sources[i] : initial_state(input));
      } catch (const Refusal& refusal) {
        throw refusal.within(place_of_input(graph_, i));
      }
    }
    for (NodeId id; id < graph_.nodes.end_id(); ++id.value) {
      try {
        run_node(id);
      } catch (const Refusal& refusal) {
        throw refusal.within(place_of(id, graph_.nodes[id]));
      }
    }
    std::vector<Tensor> outputs;
    for (const TensorId output : graph_.outputs) outputs.push_back(tensors_[output]);
    return outputs;
  }

 private:
  Tensor initial_state(const Input& input) const {
    Tensor state{graph_.tensors[input.tensor].channels, plan_[input.tensor]};
    state.data.assign(state.channels * state.plane(), input.initial);
    return state;
  }

  void store(TensorId id, Tensor tensor) {
    apply_policy(graph_.tensors[id], tensor);
    tensors_[id] = std::move(tensor);
    observer_.stored(id, tensors_[id]);
  }

  void run_node(NodeId id) {
    const Node& node = graph_.nodes[id];
    std::vector<const Tensor*> inputs;
    for (const TensorId input : node.inputs) inputs.push_back(&tensors_[input]);
    observer_.begin_node(id, inputs);
    std::vector<Tensor> results =
        evaluator_(graph_, node, inputs, scalars_, plan_[node.outputs.front()], observer_);
    for (std::size_t k = 0; k < results.size(); ++k) observer_.result(node.outputs[k], results[k]);
    for (std::size_t k = 0; k < results.size(); ++k) store(node.outputs[k], std::move(results[k]));

    for (const TensorId input : node.inputs) free_if_spent(input, id);
    for (const TensorId output : node.outputs) free_if_spent(output, id);
    // An input that no node reads counts as last used by the first.
    if (id.value != 0) return;
    for (const Input& input : graph_.inputs) free_if_spent(input.tensor, id);
  }

  void free_if_spent(TensorId tensor, NodeId now) {
    if (last_use_[tensor] == now) tensors_[tensor] = Tensor{};
  }

  const Graph& graph_;
  const Plan& plan_;
  const ScalarValues& scalars_;
  const Evaluator& evaluator_;
  Observer& observer_;
  Table<TensorId, Tensor> tensors_;
  Table<TensorId, NodeId> last_use_;
};

}  // namespace

Decoder::Decoder(const Graph& graph, const Cost& limit, Evaluator evaluator)
    : graph_(&graph), limit_(limit), evaluator_(std::move(evaluator)) {}

Plan Decoder::plan_of(const Request& request) const {
  const std::vector<Size> sizes = checked_sizes(*graph_, sources_of(*graph_, request, state_));
  check_scalars(*graph_, request.scalars);
  return plan_decode(*graph_, sizes, request.scalars);
}

std::vector<Tensor> Decoder::decode(const Request& request, Observer& observer) {
  const Plan plan = plan_of(request);
  Cost cost = cost_of(*graph_, plan);
  cost.operations += operations_;
  check_cost(cost, limit_,
             operations_ == 0 ? "the decode needs" : "the decodes up to this one need");
  operations_ = cost.operations;

  std::vector<Tensor> outputs = Evaluation(*graph_, plan, request.scalars, evaluator_, observer)
                                    .outputs(sources_of(*graph_, request, state_));
  std::vector<Tensor> state;
  for (const Input& input : graph_->inputs) {
    if (input.kind == InputKind::state) state.push_back(outputs[input.source]);
  }
  state_ = std::move(state);
  return outputs;
}

std::vector<Tensor> Decoder::decode(const Request& request) {
  NoObserver nobody;
  return decode(request, nobody);
}

}  // namespace wai::whg1
