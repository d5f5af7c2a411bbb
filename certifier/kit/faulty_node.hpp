// What a fault makes of one node, from what the evaluator computed there.
#pragma once

#include "certifier/kit/fault.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::kit {

// What the evaluator showed of one node in one decode.
struct NodeRecord {
  // One output element before it is requantised.
  struct Element {
    std::int64_t t = 0;
    std::int64_t widest_sum = 0;  // in magnitude, over the partial sums in every order
    std::int64_t widest_term = 0;
  };

  std::vector<Element> elements;
  std::vector<whg1::Tensor> results;  // before their policies, if one of those saturates
};

struct Edit {
  std::size_t output;
  std::size_t index;
  std::int64_t stored;  // which the policy may have left as it was
};

struct FaultyNode {
  const whg1::Graph& graph;
  const whg1::Node& node;
  const whg1::Tensor& input;  // its first
  const whg1::ScalarValues& scalars;
  whg1::Size size;  // of its outputs
  const NodeRecord& record;
  double& work;  // in about nanoseconds

  // The elements that the fault may change. Throws a whg1::Overflow if one passes 64 bits.
  std::vector<Edit> edits(const fault::Kind& kind) const;
};

// A board need not have the standard's checks, so they let everything pass.
inline std::int64_t stored_as(const whg1::TensorDecl& tensor, std::int64_t result) {
  return tensor.policy == whg1::Policy::saturate
             ? std::clamp(result, tensor.range.lo, tensor.range.hi)
             : result;
}

// By the evaluator's own arithmetic.
std::int64_t result_of(Int128 t, const whg1::Requant::Channel& channel);

Int128 as_float32(Int128 value);

}  // namespace wai::kit
