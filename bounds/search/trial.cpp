#include "bounds/search/trial.hpp"

#include "bounds/interval.hpp"

namespace wai::bounds {

std::vector<TensorId> data_inputs(const whg1::Graph& graph) {
  std::vector<TensorId> tensors;
  for (const whg1::Input& input : graph.inputs) {
    if (input.kind == whg1::InputKind::data) tensors.push_back(input.tensor);
  }
  return tensors;
}

Trial::Trial(const whg1::Graph& graph, const Geometry& geometry, const whg1::Request& request,
             std::size_t decode_count)
    : scalars(request.scalars), decodes(decode_count), cost(geometry.cost) {
  for (const TensorId tensor : data_inputs(graph)) {
    const std::vector<std::int64_t>& given = request.inputs.at(inputs.size()).data;
    const whg1::TensorDecl& declared = graph.tensors[tensor];
    const std::uint32_t bytes = std::bit_ceil((Interval::of(declared.range).bits().value + 7) / 8);
    Input input{declared.channels, geometry.plan[tensor], geometry.window_of(tensor),
                nearest(0, declared.range), static_cast<whg1::Width>(bytes)};
    input.values.resize(given.size() * bytes);
    for (std::size_t i = 0; i < given.size(); ++i)
      std::memcpy(&input.values[i * bytes], &given[i], bytes);
    inputs.push_back(std::move(input));
  }
}

void Trial::Input::for_each(const std::function<void(std::int64_t)>& visit) const {
  const whg1::IntArray kept(values, width);
  for (Element at; at.channel < channels; ++at.channel) {
    for (at.y = 0; at.y < size.height; ++at.y) {
      for (at.x = 0; at.x < size.width; ++at.x)
        visit(window.holds(at.y, at.x) ? kept[index_in(window, at)] : elsewhere);
    }
  }
}

whg1::Request Trial::request() const {
  whg1::Request all{.scalars = scalars};
  for (const Input& input : inputs) {
    whg1::Tensor& tensor = all.inputs.emplace_back(whg1::Tensor{input.channels, input.size});
    input.for_each([&](std::int64_t value) { tensor.data.push_back(value); });
  }
  return all;
}

}  // namespace wai::bounds
