#include "bounds/rules/rules.hpp"
#include "whg1/refusal.hpp"

namespace wai::bounds {
namespace {

struct NormSums {
  Interval partial;   // igdn.N
  Interval finished;  // the specification's F
};

Interval record_term(const Interval& gamma, const Interval& square, std::uint32_t shift,
                     const ChannelPass& at) {
  const Interval gx2 = at.record(Key::igdn_gx2, at.product(gamma, square));
  return at.record(Key::igdn_term, shifted_down(gx2, shift));
}

// The specification's own way. The order matters once F saturates.
NormSums sum_term_by_term(const whg1::IntArray& gamma, const Interval& beta,
                          std::span<const Interval> squares, std::uint32_t shift,
                          const ChannelPass& at) {
  NormSums sums{with_zero(beta), beta};
  for (std::size_t j = 0; j < gamma.size(); ++j) {
    const Interval& square = squares[squares.size() == 1 ? 0 : j];
    const Interval term = record_term(Interval::point(gamma[j]), square, shift, at);
    sums = {at.sum(sums.partial, with_zero(term)), at.sum(sums.finished, term)};
  }
  return sums;
}

// The same sums when all of them fit 128 bits, where nothing saturates and the order is free.
std::optional<NormSums> sum_in_machine_integers(const whg1::IntArray& gamma, const Interval& beta,
                                                const Interval& square, std::uint32_t shift,
                                                const ChannelPass& at) {
  if (!square.hi.is_small()) return std::nullopt;
  const auto near = sum_shifted_products(gamma, square.lo.small(), shift);
  const auto far = sum_shifted_products(gamma, square.hi.small(), shift);
  if (!near || !far) return std::nullopt;
  record_term(Interval::of(extremes(gamma)), square, shift, at);
  const Interval of_positive{near->positive, far->positive};
  const Interval of_negative{far->negative, near->negative};
  return NormSums{at.sum(with_zero(beta), {far->negative, far->positive}),
                  at.sum(beta, at.sum(of_positive, of_negative))};
}

}  // namespace

Interval igdn_square(const Interval& x, const ChannelPass& at) {
  const Interval size = abs(x);
  return at.record(Key::igdn_x2, {at.multiply(size.lo, size.lo), at.multiply(size.hi, size.hi)});
}

Interval igdn_channel(const whg1::Igdn& op, std::uint32_t channel, const Interval& x,
                      std::span<const Interval> squares, const ChannelPass& at) {
  if (squares.size() != 1 && squares.size() != op.beta.size())
    throw Bug("an igdn needs one square, or one for each channel");
  const whg1::IntArray gamma = op.gamma.row(channel, op.beta.size());
  const Interval beta = Interval::point(op.beta[channel]);
  std::optional<NormSums> norm;
  if (squares.size() == 1)
    norm = sum_in_machine_integers(gamma, beta, squares[0], op.gamma_shift, at);
  if (!norm) norm = sum_term_by_term(gamma, beta, squares, op.gamma_shift, at);

  at.record(Key::igdn_norm, norm->partial);
  const Interval root =
      at.record(Key::igdn_r, {isqrt(max(0, norm->finished.lo)), isqrt(max(0, norm->finished.hi))});
  return shifted_down(at.record(Key::igdn_xr, at.product(x, root)), op.result_shift);
}

Interval bound(const whg1::Igdn& op, NodePass& pass) {
  const Interval square = igdn_square(pass.x(), pass.whole_scope());
  pass.note_weights(extremes(op.gamma));
  Hull result;
  for (const std::uint32_t channel : pass.scope().each()) {
    result.add(igdn_channel(op, channel, pass.x(), {&square, 1}, pass.channel(channel)));
  }
  return result.interval();
}

}  // namespace wai::bounds
