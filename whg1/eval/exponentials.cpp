#include "whg1/eval/families.hpp"

namespace wai::whg1 {
namespace {

constexpr Int128 one = 65536;  // 1.0, with 16 fraction bits
constexpr Int128 ln2 = 45426;

// exp(x), for x <= 0.
Exact exponential(Exact x, const Witnessed& show) {
  const Exact n = quotient(show(Key::exp_negx, -x), ln2);
  const Exact t = x + show(Key::exp_nl, ln2 * n) + 88670;
  const Exact c = show(Key::exp_c, 23495 * (show(Key::exp_t2, t * t) >> 16));
  return n >= 63 ? Exact(0) : ((c >> 16) + 22544) >> static_cast<std::uint32_t>(n.value());
}

void soften_row(std::span<std::int64_t> row, const Witnessed& show) {
  const Exact maximum = std::ranges::max(row);
  Sum exponentials;
  for (std::int64_t& x : row) {
    x = exponential(show(Key::sm_diff, x - maximum), show).element();
    exponentials.add(x);
  }
  const Exact sum = exponentials.finish(Key::sm_sum, show);
  for (std::int64_t& e : row) {
    e = quotient(show(Key::sm_num, Exact(e) * one + quotient(sum, 2)), sum).element();
  }
}

}  // namespace

Tensor compute(const Softmax& /*op*/, const NodeRun& run) {
  Tensor out = run.x();
  for (std::uint32_t c = 0; c < out.channels; ++c) {
    for (std::uint32_t y = 0; y < out.size.height; ++y) {
      soften_row(std::span(out.data).subspan(index_in(out, c, y, 0), out.size.width),
                 run.channel(c));
    }
  }
  return out;
}

Tensor compute(const Sigmoid& /*op*/, const NodeRun& run) {
  return run.map([&](Exact x, std::uint32_t channel) {
    const Witnessed show = run.channel(channel);
    const Exact e = exponential(x >= 0 ? -x : x, show);
    return quotient(show(Key::sig_num, (x >= 0 ? Exact(one) : e) * one), one + e);
  });
}

Tensor compute(const Elu& op, const NodeRun& run) {
  return run.map([&](Exact x, std::uint32_t channel) {
    const Witnessed show = run.channel(channel);
    return x > 0 ? x : show(Key::elu_p, op.alpha * (exponential(x, show) - one)) >> 16;
  });
}

}  // namespace wai::whg1
