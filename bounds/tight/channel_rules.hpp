// The certificate's rules, applied to each run of channels with that run's own inputs.
#pragma once

#include "bounds/node_bounds.hpp"
#include "bounds/tight/channel_intervals.hpp"
#include "bounds/tight/sum_bounds.hpp"

namespace wai::bounds {

struct ChannelProof {
  ChannelRun channels;
  Intermediates intermediates{};
  Interval result{};
  std::optional<SumBounds> sum{};  // of conv and conv_transpose, whose runs are single channels
};

struct NodeProof {
  // False if the node, or one that feeds it, saturated: its intervals then prove nothing.
  bool proved = true;
  std::vector<ChannelProof> runs{};

  // The hull over all channels. Nothing if no decode ever computes the key.
  std::optional<Interval> hull(Key key) const;
  Interval result() const;
};

NodeProof bound_channels(const whg1::LoadedGraph& loaded, const whg1::Node& node,
                         std::span<const ChannelIntervals> inputs, Reach reach);

// One channel of a convolution from its sums, however those were proved.
ChannelProof bound_from_sum(const Kernel& kernel, std::uint32_t channel, const SumBounds& sum,
                            bool& saturated);

}  // namespace wai::bounds
