#include "bounds/search/surrogate.hpp"

namespace wai::bounds {
namespace {

constexpr double work_per_element = 15;
constexpr double work_per_weight = 0.7;

}  // namespace

const FloatKernel& FloatKernels::of(NodeId id, const Kernel& kernel) {
  const std::scoped_lock lock(mutex_);
  return kernels_.try_emplace(id, kernel).first->second;
}

std::size_t Surrogate::Layer::index_of(const Element& element) const {
  const auto along = [](Span span, std::int64_t position) {
    return std::clamp(position, span.first, span.last) - span.first;
  };
  const std::int64_t position =
      along(window.rows, element.y) * window.columns.length() + along(window.columns, element.x);
  return first + static_cast<std::size_t>(position) * channels + element.channel % channels;
}

Element Surrogate::Layer::element_at(std::size_t position) const {
  const auto place = static_cast<std::int64_t>(position / channels);
  return {static_cast<std::uint32_t>(position % channels),
          window.rows.first + place / window.columns.length(),
          window.columns.first + place % window.columns.length()};
}

Surrogate::Surrogate(const SearchContext& context, const Geometry& geometry, Objective objective,
                     FloatKernels& kernels)
    : objective_(std::move(objective)) {
  if (objective_.terms.empty()) return;
  const whg1::Graph& graph = context.graph;
  for (const auto& [tensor, window, reads, last_reader] :
       field_of(graph, context.makers, geometry, objective_.tensor, objective_.window()).parts) {
    Layer layer{
        .window = window, .channels = graph.tensors[tensor].channels, .first = values_.size()};
    layer.count =
        static_cast<std::size_t>(window.rows.length() * window.columns.length()) * layer.channels;
    values_.resize(values_.size() + layer.count);
    if (const std::optional<NodeId> maker = context.makers[tensor]) {
      const whg1::Node& node = graph.nodes[*maker];
      layer.computed = true;
      layer.curve = Curve(context, geometry, tensor,
                          tensor == objective_.tensor ? objective_.stage : Stage::stored);
      if (const auto kernel = Kernel::of(graph, node)) {
        layer.kernel = &kernels.of(*maker, *kernel);
        link(*kernel, layer_of(node.inputs.front()), layer);
      } else {
        gather(graph, node, move_in(graph, node, geometry), tensor, layer);
      }
    } else {
      add_input(graph, geometry, tensor, layer);
    }
    places_[tensor] = layers_.size();
    layers_.push_back(std::move(layer));
  }
  slopes_.resize(values_.size());
  work_ += work_per_element * static_cast<double>(values_.size() + objective_.terms.size());
}

// A state keeps its first value.
void Surrogate::add_input(const whg1::Graph& graph, const Geometry& geometry, TensorId tensor,
                          const Layer& layer) {
  const auto input = std::ranges::find(graph.inputs, tensor, &whg1::Input::tensor);
  const auto place = static_cast<std::size_t>(
      std::ranges::count(graph.inputs.begin(), input, whg1::InputKind::data, &whg1::Input::kind));
  const Window given = geometry.window_of(tensor);
  for (std::size_t i = 0; i < layer.count; ++i) {
    values_[layer.first + i] = static_cast<double>(input->initial);
    if (input->kind == whg1::InputKind::state) continue;
    variables_.push_back(
        {place, index_in(given, layer.element_at(i)), graph.tensors[tensor].range});
    variable_places_.push_back(layer.first + i);
  }
}

void Surrogate::link(const Kernel& kernel, const Layer& input, Layer& layer) {
  for (std::size_t position = 0; position < layer.count; position += layer.channels) {
    const Element out = layer.element_at(position);
    kernel.for_each_tap(kernel.rows, out.y, [&](std::int64_t i, std::int64_t y) {
      if (!input.window.rows.holds(y)) return;
      kernel.for_each_tap(kernel.columns, out.x, [&](std::int64_t j, std::int64_t x) {
        if (!input.window.columns.holds(x)) return;
        layer.links.push_back({static_cast<std::size_t>(i * kernel.columns.kernel + j),
                               input.index_of({0, y, x}), layer.first + position});
      });
    });
  }
  const double weights = static_cast<double>(kernel.out_channels) * (kernel.depth + 4.0);
  work_ += work_per_weight * weights * static_cast<double>(layer.links.size());
}

void Surrogate::gather(const whg1::Graph& graph, const whg1::Node& node, const Move& move,
                       TensorId tensor, Layer& layer) const {
  const std::span<const TensorId> inputs = value_inputs(node);
  const bool chunks = std::holds_alternative<whg1::ChunkAdd>(node.op);
  layer.multiplies = inputs.size() == 2 && whg1::requant_of(node.op) != nullptr;
  const bool pairs = chunks || layer.multiplies || std::holds_alternative<whg1::Add>(node.op);
  layer.operands.resize(inputs.empty() ? 0 : (pairs ? 2 : 1));
  for (std::size_t i = 0; i < layer.count && !inputs.empty(); ++i) {
    Element element = layer.element_at(i);
    const Source source = source_of(graph, node, move, tensor, element);
    layer.operands.front().push_back(layer_of(source.tensor).index_of(source.element));
    if (chunks) element.channel += layer.channels;
    if (pairs) layer.operands.back().push_back(layer_of(inputs.back()).index_of(element));
  }
}

void Surrogate::forward(const Layer& layer, double relaxation) {
  double* const out = &values_[layer.first];
  std::fill_n(out, layer.count, layer.multiplies ? 1 : 0);
  for (const Link& link : layer.links)
    layer.kernel->forward(link.tap, &values_[link.input], &values_[link.output]);
  for (const std::vector<std::size_t>& sources : layer.operands) {
    for (std::size_t i = 0; i < layer.count; ++i)
      out[i] = layer.multiplies ? out[i] * values_[sources[i]] : out[i] + values_[sources[i]];
  }
  for (std::size_t i = 0; i < layer.count;) {
    for (std::uint32_t channel = 0; channel < layer.channels; ++channel, ++i) {
      const Curve::Point point = layer.curve.at(channel, out[i], relaxation);
      out[i] = point.value;
      slopes_[layer.first + i] = point.slope;
    }
  }
}

void Surrogate::backward(const Layer& layer) {
  double* const own = &gradients_[layer.first];
  for (std::size_t i = 0; i < layer.count; ++i) own[i] *= slopes_[layer.first + i];
  for (const Link& link : layer.links)
    layer.kernel->backward(link.tap, &gradients_[link.output], &gradients_[link.input]);
  for (std::size_t k = 0; k < layer.operands.size(); ++k) {
    for (std::size_t i = 0; i < layer.count; ++i) {
      gradients_[layer.operands[k][i]] +=
          own[i] * (layer.multiplies ? values_[layer.operands[1 - k][i]] : 1);
    }
  }
}

double Surrogate::evaluate(std::span<const double> x, double relaxation,
                           std::span<double> gradient) {
  for (std::size_t i = 0; i < x.size(); ++i) values_[variable_places_[i]] = x[i];
  for (const Layer& layer : layers_) {
    if (layer.computed) forward(layer, relaxation);
  }
  gradients_.assign(values_.size(), 0);
  double total = 0;
  for (const Objective::Term& term : objective_.terms) {
    const std::size_t index = layers_.back().index_of(term.element);
    const double value = term.weight * (values_[index] + objective_.offset);
    const bool counts = !objective_.positive_only || value >= 0;
    if (counts) total += value;
    gradients_[index] += term.weight * (counts ? 1 : relaxation);
  }
  for (std::size_t i = layers_.size(); i-- > 0;) {
    if (layers_[i].computed) backward(layers_[i]);
  }
  for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = gradients_[variable_places_[i]];
  return total;
}

}  // namespace wai::bounds
