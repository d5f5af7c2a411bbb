#include "bounds/rules/rules.hpp"

namespace wai::bounds {
namespace {

// gram and apply: `length` products of x and y.
Interval bound_products(const whg1::Requant& requant, whg1::SumKeys keys, const Number& length,
                        NodePass& pass) {
  const ChannelPass at = pass.whole_scope();
  const Interval term = at.record(keys.term, at.product(pass.x(), pass.y()));
  const Interval acc = at.record(keys.acc, at.scaled(length, with_zero(term)));
  return requantise(acc, requant.channel(0), at);
}

}  // namespace

// All that is added into one end has that end's sign. So the sum saturates exactly when the
// specification's term-by-term sum does, and to the same value, and no weight is needed on its own.
Interval partial_sums(const WeightSums& weights, const Interval& x, std::int64_t bias,
                      const ChannelPass& at) {
  const Interval reach = with_zero(x);
  const Interval terms =
      at.sum(at.scaled(weights.positive, reach), at.scaled(weights.negative, reach));
  return at.sum(terms, with_zero(Interval::point(bias)));
}

// A padded tap adds nothing, which the partial-sum interval already allows for.
Interval bound(const whg1::Conv& op, NodePass& pass) {
  const std::size_t row_length = op.weights.size() / op.out_channels;
  Hull result;
  for (const std::uint32_t channel : pass.scope().each()) {
    const WeightSummary weights = summarise(op.weights.row(channel, row_length));
    const whg1::Requant::Channel rq = op.requant.channel(channel);
    const ChannelPass at = pass.channel(channel);
    pass.note_weights(weights.range);
    at.record(Key::conv_term, at.product(Interval::of(weights.range), pass.x()));
    const Interval acc =
        at.record(Key::conv_acc, partial_sums(weights.sums, pass.x(), rq.pre_bias, at));
    result.add(requantise(acc, rq, at));
  }
  return result.interval();
}

// A class with no tap holds only 0 and the bias, as every other class does too.
Interval bound(const whg1::ConvTranspose& op, NodePass& pass) {
  Hull result;
  summarise(op, [&](const TransposedSummary& weights) {
    if (weights.channel < pass.scope().first || weights.channel >= pass.scope().end()) return;
    const whg1::Requant::Channel rq = op.requant.channel(weights.channel);
    const ChannelPass at = pass.channel(weights.channel);
    pass.note_weights(weights.range);
    at.record(Key::convt_term, at.product(Interval::of(weights.range), pass.x()));
    Hull acc;
    for (const WeightSums& sums : weights.classes) {
      acc.add(partial_sums(sums, pass.x(), rq.pre_bias, at));
    }
    result.add(requantise(at.record(Key::convt_acc, acc.interval()), rq, at));
  });
  return result.interval();
}

Interval bound(const whg1::Gram& op, NodePass& pass) {
  const whg1::Size size = pass.input_size();
  return bound_products(op.requant, whg1::gram_keys, Int128{size.height} * size.width, pass);
}

Interval bound(const whg1::Apply& op, NodePass& pass) {
  return bound_products(op.requant, whg1::apply_keys, pass.input_channels() / op.groups, pass);
}

}  // namespace wai::bounds
