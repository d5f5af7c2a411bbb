// A floating-point model of one receptive field, with gradients. Nothing that it computes is
// trusted: it only proposes inputs.
#pragma once

#include <map>
#include <mutex>

#include "bounds/search/curve.hpp"
#include "bounds/search/float_kernel.hpp"

namespace wai::bounds {

// Converts each node's weights once, for all threads.
class FloatKernels {
 public:
  const FloatKernel& of(NodeId id, const Kernel& kernel);

 private:
  std::mutex mutex_;
  std::map<NodeId, FloatKernel> kernels_;
};

// An element of a data input that lies in the field.
struct Variable {
  std::size_t input = 0;  // in the request
  std::size_t index = 0;
  Range range;
};

class Surrogate {
 public:
  Surrogate(const SearchContext& context, const Geometry& geometry, Objective objective,
            FloatKernels& kernels);

  const Objective& objective() const { return objective_; }
  const std::vector<Variable>& variables() const { return variables_; }
  // Of one evaluate(), in about nanoseconds.
  double work() const { return work_; }

  // The objective's value with the variables at `x`. Fills `gradient`; see Curve::at for
  // `relaxation`.
  double evaluate(std::span<const double> x, double relaxation, std::span<double> gradient);

 private:
  // Where one output position of a convolution meets one input position.
  struct Link {
    std::size_t tap;
    std::size_t input;
    std::size_t output;
  };

  // One tensor's window, stored from `first` on as [row][column][channel].
  struct Layer {
    Window window;
    std::uint32_t channels = 0;
    std::size_t first = 0;
    std::size_t count = 0;
    bool computed = false;
    Curve curve{};
    const FloatKernel* kernel = nullptr;
    std::vector<Link> links{};
    std::vector<std::vector<std::size_t>> operands{};  // each has a source for every element
    bool multiplies = false;

    // An element outside the window stands for the nearest one inside.
    std::size_t index_of(const Element& element) const;
    Element element_at(std::size_t position) const;
  };

  const Layer& layer_of(TensorId tensor) const { return layers_[places_.at(tensor)]; }
  void add_input(const whg1::Graph& graph, const Geometry& geometry, TensorId tensor,
                 const Layer& layer);
  void link(const Kernel& kernel, const Layer& input, Layer& layer);
  void gather(const whg1::Graph& graph, const whg1::Node& node, const Move& move, TensorId tensor,
              Layer& layer) const;
  void forward(const Layer& layer, double relaxation);
  void backward(const Layer& layer);

  Objective objective_;
  std::vector<Layer> layers_;
  std::map<TensorId, std::size_t> places_;
  std::vector<Variable> variables_;
  std::vector<std::size_t> variable_places_;
  std::vector<double> values_;
  std::vector<double> slopes_;
  std::vector<double> gradients_;
  double work_ = 0;
};

}  // namespace wai::bounds
