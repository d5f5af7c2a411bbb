#include "whg1/eval/families.hpp"

namespace wai::whg1 {

Exact requantised(Exact t, const Requant::Channel& rq, const Witnessed& show) {
  const Exact p = show(Key::rq_p, show(Key::rq_t, t) * rq.multiplier);
  show(Key::rq_p, p + rounding_constant(rq.first_shift(), rq.rounding));
  const Exact q = show(Key::rq_q, rounded(p, rq.shift, rq.rounding));
  return show(Key::rq_y, q + rq.post_bias);
}

Tensor compute(const Rescale& op, const NodeRun& run) {
  return run.map([&](Exact x, std::uint32_t channel) {
    const Requant::Channel rq = op.requant.channel(channel);
    return requantised(x + rq.pre_bias, rq, run.channel(channel));
  });
}

Tensor compute(const Chscale& op, const NodeRun& run) {
  const auto row = static_cast<std::size_t>(run.scalars[op.scalar]);
  return run.map([&](Exact x, std::uint32_t channel) {
    return requantised(x, op.channel(row, channel), run.channel(channel));
  });
}

Tensor compute(const Mul& op, const NodeRun& run) {
  return run.generate([&](std::uint32_t channel, std::uint32_t y, std::uint32_t x) {
    const Witnessed show = run.channel(channel);
    const Exact factor = element_at(run.y(), run.y().channels == 1 ? 0 : channel, y, x);
    const Exact product = show(Key::mul_p, element_at(run.x(), channel, y, x) * factor);
    return requantised(product, op.requant.channel(channel), show);
  });
}

}  // namespace wai::whg1
