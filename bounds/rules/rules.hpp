// bounds/rules/ has the rules of §8.3, one overload for each operator. Each gives the result of the
// channels in the pass's scope. Start here, where each is listed under its file.
#pragma once

#include "bounds/node_pass.hpp"
#include "bounds/weights.hpp"

namespace wai::bounds {

// sums.cpp
Interval bound(const whg1::Conv& op, NodePass& pass);
Interval bound(const whg1::ConvTranspose& op, NodePass& pass);
Interval bound(const whg1::Gram& op, NodePass& pass);
Interval bound(const whg1::Apply& op, NodePass& pass);
// A(terms, bias), for weights with these sums on the input x.
Interval partial_sums(const WeightSums& weights, const Interval& x, std::int64_t bias,
                      const ChannelPass& at);

// requantise.cpp
Interval bound(const whg1::Rescale& op, NodePass& pass);
Interval bound(const whg1::Chscale& op, NodePass& pass);
Interval bound(const whg1::Mul& op, NodePass& pass);
// RQ(t, m, s, mode, post). The pre bias is already in t.
Interval requantise(const Interval& t, const whg1::Requant::Channel& rq, const ChannelPass& at);

// elementwise.cpp
Interval bound(const whg1::Add& op, NodePass& pass);
Interval bound(const whg1::ChunkAdd& op, NodePass& pass);
Interval bound(const whg1::Clamp& op, NodePass& pass);
Interval bound(const whg1::Relu& op, NodePass& pass);
Interval bound(const whg1::Abs& op, NodePass& pass);
Interval bound(const whg1::Leaky& op, NodePass& pass);
// Throws a Refusal when the input can leave the table.
Interval bound(const whg1::Lut16& op, NodePass& pass);
Interval bound(const whg1::Fill& op, NodePass& pass);

// exponentials.cpp
Interval bound(const whg1::Sigmoid& op, NodePass& pass);
Interval bound(const whg1::Softmax& op, NodePass& pass);
Interval bound(const whg1::Elu& op, NodePass& pass);

// norms.cpp
Interval bound(const whg1::L2norm& op, NodePass& pass);
Interval bound(const whg1::LayernormC& op, NodePass& pass);

// igdn.cpp
Interval bound(const whg1::Igdn& op, NodePass& pass);
Interval igdn_square(const Interval& x, const ChannelPass& at);
// One channel, from its own input x. `squares` has one interval for every channel, or one for all.
Interval igdn_channel(const whg1::Igdn& op, std::uint32_t channel, const Interval& x,
                      std::span<const Interval> squares, const ChannelPass& at);

template <class Op>
concept KeepsValues = OneOf<Op, whg1::Split, whg1::PixelShuffle, whg1::PixelUnshuffle, whg1::PadRep,
                            whg1::CropTo, whg1::Crop, whg1::SubposSplit>;

Interval bound(const KeepsValues auto& /*op*/, NodePass& pass) { return pass.x(); }

Interval bound(const OneOf<whg1::Concat, whg1::SubposMerge> auto& /*op*/, NodePass& pass) {
  Hull all;
  for (const Interval& input : pass.inputs()) all.add(input);
  return all.interval();
}

// The rule of whichever operator `op` holds.
Interval apply_rule(const whg1::Operator& op, NodePass& pass);

}  // namespace wai::bounds
