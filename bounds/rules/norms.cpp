#include "bounds/rules/rules.hpp"

namespace wai::bounds {
namespace {

constexpr Int128 two_to_16 = Int128{1} << 16U;
constexpr Int128 two_to_32 = Int128{1} << 32U;

Interval symmetric(const Number& reach) { return {-reach, reach}; }

// Records all of layernorm_c up to the normalised value n, and gives n.
Interval normalise(const Interval& x, Int128 channels, Int128 epsilon, const ChannelPass& at) {
  const Number d = at.subtract(x.hi, x.lo);
  const Number d_squared = at.multiply(d, d);
  const Int128 root = isqrt(epsilon).small();
  const Int128 k = two_to_32 / root;
  const Int128 root_of_channels = isqrt(channels - 1).small() + 1;  // rounded up

  at.record(Key::ln_sum, at.scaled(channels, with_zero(x)));
  at.record(Key::ln_m, at.sum(at.scaled(channels, x), symmetric(channels / 2)));
  at.record(Key::ln_d, symmetric(d));
  at.record(Key::ln_total, {0, at.multiply(channels, d_squared)});
  at.record(Key::ln_v, {epsilon, at.add(d_squared, epsilon)});
  at.record(Key::rsq_num, Interval::point(two_to_32));
  at.record(Key::ln_k, {0, k});

  // No deviation passes the root of C times the standard deviation, whatever x is.
  const Int128 scale = root_of_channels * (root + 1);
  const Number dk = at.multiply(d, k);
  at.record(Key::ln_dk, symmetric(min(dk, (scale * two_to_32 + root - 1) / root)));
  const Number n = min(at.add(Arithmetic::shift_down(dk, 16), 1), scale * two_to_16 / root + 1);
  return at.record(Key::ln_n, symmetric(n));
}

}  // namespace

Interval bound(const whg1::L2norm& op, NodePass& pass) {
  const ChannelPass at = pass.whole_scope();
  const Number x = pass.x().magnitude();
  const Int128 plane = Int128{pass.input_size().height} * pass.input_size().width;
  at.record(Key::l2_total, {0, at.add(at.multiply(plane, at.multiply(x, x)), op.epsilon)});
  at.record(Key::rsq_num, Interval::point(two_to_32));
  at.record(Key::l2_k, {0, two_to_32 / isqrt(op.epsilon).small()});
  at.record(Key::l2_vk, symmetric(two_to_32));
  return symmetric(two_to_16);
}

Interval bound(const whg1::LayernormC& op, NodePass& pass) {
  const Interval n = normalise(pass.x(), pass.input_channels(), op.epsilon, pass.whole_scope());
  Hull result;
  for (const std::uint32_t channel : pass.scope().each()) {
    const ChannelPass at = pass.channel(channel);
    const Interval ng = at.record(Key::ln_ng, at.scaled(op.gamma[channel], n));
    result.add(at.offset(shifted_down(ng, 16), op.beta[channel]));
  }
  return result.interval();
}

}  // namespace wai::bounds
