// A fault changes few elements, and rq.t is linear in them. So a later convolution or rescale is
// brought up to date from the differences, and is not computed again.
#pragma once

#include "bounds/tight/kernel.hpp"
#include "certifier/kit/faulty_node.hpp"

namespace wai::kit {

class SumUpdate {
 public:
  SumUpdate(const whg1::Graph& graph, const whg1::Node& node);

  struct Known {
    const whg1::Tensor& input;
    const NodeRecord& record;
    const whg1::Tensor& output;
  };

  // The node's output for `input`. Nothing for another operator, or if a sum could leave 64 bits.
  std::optional<whg1::Tensor> output_for(const whg1::Tensor& input, const Known& known,
                                         double& work) const;

 private:
  const whg1::Node& node_;
  const whg1::TensorDecl& declared_;
  std::optional<bounds::Kernel> kernel_;
  std::vector<std::int16_t> weights_;  // [tap][input channel][output channel of its group]
};

}  // namespace wai::kit
