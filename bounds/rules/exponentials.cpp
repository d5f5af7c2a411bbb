#include "bounds/rules/rules.hpp"

namespace wai::bounds {
namespace {

constexpr Int128 one = 65536;           // 1.0, with 16 fraction bits
constexpr Int128 greatest_exp = 65553;  // the polynomial overshoots 1.0 by 17
constexpr Int128 ln2 = 45426;

// EXP(u): what exp(-u) computes on the way.
void record_exp(const Interval& u, const ChannelPass& at) {
  constexpr Int128 least_t = 43245;
  constexpr Int128 greatest_t = 88670;
  const auto whole_ln2s = [&](const Number& end) {
    return at.multiply(ln2, Arithmetic::divide(end, ln2));
  };
  at.record(Key::exp_negx, u);
  at.record(Key::exp_nl, {whole_ln2s(u.lo), whole_ln2s(u.hi)});
  at.record(Key::exp_t2, {least_t * least_t, greatest_t * greatest_t});
  at.record(Key::exp_c, {0, 23495 * (greatest_t * greatest_t / one)});
}

}  // namespace

Interval bound(const whg1::Sigmoid& /*op*/, NodePass& pass) {
  const ChannelPass at = pass.whole_scope();
  record_exp(abs(pass.x()), at);
  at.record(Key::sig_num, {0, greatest_exp * one});
  return {0, one};
}

Interval bound(const whg1::Softmax& /*op*/, NodePass& pass) {
  const ChannelPass at = pass.whole_scope();
  const Number spread = at.subtract(pass.x().hi, pass.x().lo);
  const Int128 greatest_sum = pass.input_size().width * greatest_exp;
  at.record(Key::sm_diff, {-spread, 0});
  record_exp({0, spread}, at);
  at.record(Key::sm_sum, {0, greatest_sum});
  at.record(Key::sm_num, {0, greatest_exp * one + greatest_sum / 2});
  return {0, one};
}

Interval bound(const whg1::Elu& op, NodePass& pass) {
  const auto& [lo, hi] = pass.x();
  const ChannelPass at = pass.whole_scope();
  record_exp({max(0, -hi), max(0, -lo)}, at);
  const Interval p = at.record(Key::elu_p, at.scaled(op.alpha, {-one, greatest_exp - one}));
  Hull result;
  if (hi > 0) result.add({max(lo, 1), hi});
  if (lo <= 0) result.add(shifted_down(p, 16));
  return result.interval();
}

}  // namespace wai::bounds
