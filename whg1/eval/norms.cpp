#include "whg1/eval/families.hpp"

namespace wai::whg1 {
namespace {

// rsqrt(v). Its case v = 0 cannot arise, since every eps is at least 1.
Exact reciprocal_root(Exact value, const Witnessed& show) {
  return quotient(show(Key::rsq_num, Int128{1} << 32U), floor_root(value));
}

// One position of layernorm_c. What all channels share is shown for channel 0.
void normalise_position(const LayernormC& op, const NodeRun& run, std::size_t position,
                        Tensor& out) {
  const std::uint32_t channels = out.channels;
  const auto index = [&](std::uint32_t c) { return c * out.plane() + position; };
  const Witnessed shared = run.channel(0);

  Sum values;
  for (std::uint32_t c = 0; c < channels; ++c) values.add(run.x().data[index(c)]);
  const Exact sum = values.finish(Key::ln_sum, shared);
  const Exact sign = std::clamp(sum, Exact(-1), Exact(1));
  const Exact m = shared(Key::ln_m, sum + sign * (channels / 2));
  const Exact mean = sign * quotient(sign * m, channels);
  const auto deviation = [&](std::uint32_t c) { return run.x().data[index(c)] - mean; };

  Sum squares;
  for (std::uint32_t c = 0; c < channels; ++c) squares.add(deviation(c) * deviation(c));
  const Exact total = squares.finish(Key::ln_total, shared);
  const Exact variance = shared(Key::ln_v, quotient(total, channels) + op.epsilon);
  const Exact k = shared(Key::ln_k, reciprocal_root(variance, shared));

  for (std::uint32_t c = 0; c < channels; ++c) {
    const Witnessed show = run.channel(c);
    const Exact n = show(Key::ln_n, show(Key::ln_dk, show(Key::ln_d, deviation(c)) * k) >> 16);
    out.data[index(c)] = ((show(Key::ln_ng, n * op.gamma[c]) >> 16) + op.beta[c]).element();
  }
}

}  // namespace

Tensor compute(const Igdn& op, const NodeRun& run) {
  return run.generate([&](std::uint32_t i, std::uint32_t y, std::uint32_t x) {
    const Witnessed show = run.channel(i);
    const IntArray gamma = op.gamma.row(i, run.out_channels);
    const Exact own = element_at(run.x(), i, y, x);
    show(Key::igdn_x2, own * own);
    Sum terms;
    for (std::uint32_t j = 0; j < run.out_channels; ++j) {
      const Exact other = element_at(run.x(), j, y, x);
      terms.add(show(Key::igdn_gx2, gamma[j] * (other * other)) >> op.gamma_shift);
    }
    terms.show_terms(Key::igdn_term, show);
    const Exact norm = terms.finish(Key::igdn_norm, show, op.beta[i]);
    const Exact root = show(Key::igdn_r, floor_root(std::max(norm, Exact(0))));
    return show(Key::igdn_xr, own * root) >> op.result_shift;
  });
}

Tensor compute(const LayernormC& op, const NodeRun& run) {
  Tensor out = run.blank();
  for (std::size_t position = 0; position < out.plane(); ++position) {
    normalise_position(op, run, position, out);
  }
  return out;
}

Tensor compute(const L2norm& op, const NodeRun& run) {
  Tensor out = run.x();
  for (std::uint32_t c = 0; c < out.channels; ++c) {
    const Witnessed show = run.channel(c);
    const auto plane = std::span(out.data).subspan(c * out.plane(), out.plane());
    Sum squares;
    for (const std::int64_t x : plane) squares.add(Exact(x) * x);
    const Exact total = squares.finish(Key::l2_total, show, op.epsilon);
    const Exact k = show(Key::l2_k, reciprocal_root(total, show));
    for (std::int64_t& x : plane) x = (show(Key::l2_vk, x * k) >> 16).element();
  }
  return out;
}

}  // namespace wai::whg1
