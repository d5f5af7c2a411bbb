#include "whg1/eval/families.hpp"
#include "whg1/eval/taps.hpp"

namespace wai::whg1 {
namespace {

Exact requantised_sum(const Sum& sum, SumKeys keys, const Requant& requant, std::uint32_t channel,
                      const NodeRun& run) {
  const Witnessed show = run.channel(channel);
  const Requant::Channel rq = requant.channel(channel);
  sum.show_terms(keys.term, show);
  return requantised(sum.finish(keys.acc, show, rq.pre_bias), rq, show);
}

Tensor convolve(const Convolution auto& op, SumKeys keys, const NodeRun& run) {
  const Tensor& input = run.x();
  return run.generate([&](std::uint32_t channel, std::uint32_t y, std::uint32_t x) {
    Sum sum;
    for_each_tap(op, input.channels, input.size, channel, y, x,
                 [&](std::size_t weight, std::size_t element) {
                   sum.add(Exact(op.weights[weight]) * input.data[element]);
                 });
    return requantised_sum(sum, keys, op.requant, channel, run);
  });
}

}  // namespace

Tensor compute(const Conv& op, const NodeRun& run) { return convolve(op, conv_keys, run); }

Tensor compute(const ConvTranspose& op, const NodeRun& run) {
  return convolve(op, conv_transpose_keys, run);
}

Tensor compute(const Gram& op, const NodeRun& run) {
  const std::uint32_t depth = run.out_channels / op.groups;
  const std::size_t plane = run.x().plane();
  return run.generate([&](std::uint32_t channel, std::uint32_t /*y*/, std::uint32_t j) {
    const std::size_t partner = channel / depth * depth + j;
    Sum sum;
    for (std::size_t at = 0; at < plane; ++at) {
      sum.add(Exact(run.x().data[channel * plane + at]) * run.y().data[partner * plane + at]);
    }
    return requantised_sum(sum, gram_keys, op.requant, channel, run);
  });
}

Tensor compute(const Apply& op, const NodeRun& run) {
  const std::uint32_t depth = run.out_channels / op.groups;
  return run.generate([&](std::uint32_t channel, std::uint32_t y, std::uint32_t x) {
    const std::uint32_t first = channel / depth * depth;
    Sum sum;
    for (std::uint32_t j = 0; j < depth; ++j) {
      sum.add(Exact(element_at(run.x(), channel, 0, j)) * element_at(run.y(), first + j, y, x));
    }
    return requantised_sum(sum, apply_keys, op.requant, channel, run);
  });
}

}  // namespace wai::whg1
