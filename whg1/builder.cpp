#include "whg1/builder.hpp"

#include <utility>

#include "whg1/writer.hpp"

namespace wai::whg1 {

Width smallest_width(std::span<const std::int64_t> values, Width least) {
  for (const Width width : {Width::i8, Width::i16, Width::i32}) {
    const bool fits = with_type(width, [&]<class T>(T) {
      return std::ranges::all_of(values, [](std::int64_t v) { return std::in_range<T>(v); });
    });
    if (width >= least && fits) return width;
  }
  return Width::i64;
}

TensorId GraphBuilder::input(std::uint32_t channels, Range range, Size max_size) {
  const TensorId tensor =
      graph_.tensors.add({.channels = channels, .policy = Policy::check, .range = range});
  graph_.inputs.push_back({.tensor = tensor, .max_size = max_size});
  return tensor;
}

TensorId GraphBuilder::node(const Operator& op, std::vector<TensorId> inputs,
                            std::uint32_t channels) {
  std::vector<TensorId> outputs(info_of(op).outputs);
  for (TensorId& output : outputs) output = graph_.tensors.add({.channels = channels});
  const TensorId first = outputs.front();
  graph_.nodes.add({op, std::move(inputs), std::move(outputs)});
  return first;
}

void GraphBuilder::set_policy(TensorId tensor, Policy policy, Range range) {
  graph_.tensors[tensor].policy = policy;
  graph_.tensors[tensor].range = range;
}

IntArray GraphBuilder::array(std::span<const std::int64_t> values, Width width) {
  std::vector<std::uint8_t> bytes(values.size() * size_of(width));
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::memcpy(&bytes[i * size_of(width)], &values[i], size_of(width));
  }
  // Moving a vector leaves its elements where they are.
  const IntArray view(bytes, width);
  arrays_.own(std::move(bytes));
  return view;
}

Pieces GraphBuilder::finish() && {
  if (graph_.outputs.empty()) graph_.outputs.push_back(last());
  Pieces file = write_graph(graph_);
  file.keep_alive(std::make_shared<const Pieces>(std::move(arrays_)));
  return file;
}

}  // namespace wai::whg1
