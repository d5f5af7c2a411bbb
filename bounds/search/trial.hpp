// The input of a witness. It keeps only the part that was evaluated, in the narrowest integers.
#pragma once

#include "bounds/search/field.hpp"

namespace wai::bounds {

class Trial {
 public:
  // One data input. Outside the window it has one value.
  struct Input {
    std::uint32_t channels = 0;
    whg1::Size size;
    Window window;
    std::int64_t elsewhere = 0;
    whg1::Width width = whg1::Width::i8;
    std::vector<std::uint8_t> values{};

    // Visits every element of the whole input, in a tensor's order.
    void for_each(const std::function<void(std::int64_t)>& visit) const;
  };

  Trial(const whg1::Graph& graph, const Geometry& geometry, const whg1::Request& request,
        std::size_t decode_count);

  // With the whole of each input.
  whg1::Request request() const;

  std::vector<Input> inputs;
  whg1::ScalarValues scalars;
  std::size_t decodes;  // of this same request, on a fresh state
  whg1::Cost cost;      // of each
};

// The tensors of the data inputs, in a request's order.
std::vector<TensorId> data_inputs(const whg1::Graph& graph);

}  // namespace wai::bounds
