#include "bounds/tight/channel_rules.hpp"

#include "bounds/rules/rules.hpp"

namespace wai::bounds {
namespace {

// Each overload cuts the output channels into runs that nothing tells apart, and bounds each run.
class ChannelRule {
 public:
  ChannelRule(const whg1::LoadedGraph& loaded, const whg1::Node& node,
              std::span<const ChannelIntervals> inputs, Reach reach)
      : loaded_(loaded),
        node_(node),
        inputs_(inputs),
        x_(inputs.front()),
        reach_(reach),
        channels_(loaded.graph.channels_out(node)) {}

  NodeProof proof() && { return {!saturated_, std::move(runs_)}; }

  void operator()(const whg1::Convolution auto& /*op*/) {
    const Kernel kernel = Kernel::of(loaded_.graph, node_).value();
    const ChannelSums sums(kernel, x_.each(), 0, IntervalArithmetic(saturated_));
    runs_.reserve(channels_);
    for (std::uint32_t channel = 0; channel < channels_; ++channel)
      runs_.push_back(
          bound_from_sum(kernel, channel, sums.of_all_terms(channel, reach_), saturated_));
  }

  void operator()(const OneOf<whg1::Lut16, whg1::Clamp, whg1::Relu, whg1::Abs, whg1::Sigmoid,
                              whg1::Softmax, whg1::Elu, whg1::L2norm, whg1::PadRep, whg1::Crop,
                              whg1::CropTo, whg1::SubposSplit> auto& op) {
    bound_in_place(op, inputs_.first(1));
  }

  // The rule records [0, 0] for a product that a channel with no negative input never computes.
  void operator()(const whg1::Leaky& op) {
    bound_in_place(op, inputs_);
    for (ChannelProof& run : runs_) {
      if (x_.at(run.channels.first).lo >= 0) run.intermediates = {};
    }
  }

  void operator()(const OneOf<whg1::Add, whg1::SubposMerge> auto& op) {
    bound_in_place(op, inputs_);
  }

  void operator()(const OneOf<whg1::Rescale, whg1::Mul> auto& op) {
    if (!op.requant.uniform()) cut_everywhere();
    bound_in_place(op, inputs_);
  }

  void operator()(const whg1::Chscale& op) {
    cut_everywhere();
    bound_in_place(op, inputs_);
  }

  void operator()(const whg1::Fill& op) { bound_in_place(op, {}); }

  void operator()(const whg1::ChunkAdd& /*op*/) {
    cut_like(x_, 0);
    cut_like(x_, -Int128{channels_});
    bound_runs(whg1::Add{}, [&](std::uint32_t c) {
      return std::vector{x_.at(c), x_.at(c + channels_)};
    });
  }

  void operator()(const whg1::Split& op) {
    cut_like(x_, -Int128{op.start});
    bound_runs(op, [&](std::uint32_t c) { return std::vector{x_.at(c + op.start)}; });
  }

  void operator()(const whg1::Concat& op) {
    ChannelIntervals joined;
    for (const ChannelIntervals& input : inputs_) {
      for (const auto& run : input.runs()) joined.append(run.channels.count, run.interval);
    }
    bound_in_place(op, {&joined, 1});
  }

  void operator()(const whg1::PixelShuffle& op) {
    const std::uint32_t block = op.factor * op.factor;
    for (const auto& run : x_.runs()) {
      cut(run.channels.first / block);
      cut((Int128{run.channels.first} + block - 1) / block);
    }
    bound_runs(op, [&](std::uint32_t c) { return std::vector{x_.hull({c * block, block})}; });
  }

  void operator()(const whg1::PixelUnshuffle& op) {
    const std::uint32_t block = op.factor * op.factor;
    for (const auto& run : x_.runs()) cut(Int128{run.channels.first} * block);
    bound_runs(op, [&](std::uint32_t c) { return std::vector{x_.at(c / block)}; });
  }

  void operator()(const whg1::Igdn& op) {
    const std::vector<Interval> x = x_.each();
    cut_everywhere();
    start_runs();
    std::vector<Interval> squares;
    for (ChannelProof& run : runs_)
      squares.push_back(igdn_square(x[run.channels.first], pass_for(run)));
    if (x_.runs().size() == 1) squares.resize(1);
    for (ChannelProof& run : runs_) {
      run.result =
          igdn_channel(op, run.channels.first, x[run.channels.first], squares, pass_for(run));
    }
  }

  // Every channel depends on all the others, so only the sums gain from their own intervals.
  void operator()(const whg1::LayernormC& op) {
    const IntervalArithmetic math(saturated_);
    Interval partial;
    Interval rounded{-Int128{channels_ / 2}, channels_ / 2};
    for (const auto& run : x_.runs()) {
      partial = math.sum(partial, math.scaled(run.channels.count, with_zero(run.interval)));
      rounded = math.sum(rounded, math.scaled(run.channels.count, run.interval));
    }
    cut_everywhere();
    const Interval all = x_.hull();
    bound_runs(op, [&](std::uint32_t /*channel*/) { return std::vector{all}; });
    for (ChannelProof& run : runs_) {
      Intermediates tighter;
      for (const auto& [key, interval] : run.intermediates) {
        tighter.record(key, run.channels,
                       key == Key::ln_sum ? partial : (key == Key::ln_m ? rounded : interval));
      }
      run.intermediates = std::move(tighter);
    }
  }

  // The plane holds from one element up to its planned size.
  void operator()(const whg1::Gram& op) {
    const whg1::Size size = loaded_.plan[node_.inputs.front()];
    bound_products(op, whg1::gram_keys,
                   [&](const Interval& x, ChannelRun group, const ChannelPass& at) {
                     const Interval term = at.product(x, inputs_[1].hull(group));
                     const Interval all = at.scaled(Int128{size.height} * size.width, term);
                     return SumBounds{term, with_zero(all), hull(term, all)};
                   });
  }

  void operator()(const whg1::Apply& op) {
    bound_products(op, whg1::apply_keys,
                   [&](const Interval& x, ChannelRun group, const ChannelPass& at) {
                     SumBounds sums{at.product(x, inputs_[1].hull(group)), {}, {}};
                     for (const auto& [run, y] : inputs_[1].runs(group)) {
                       const std::uint32_t count =
                           std::min(run.end(), group.end()) - std::max(run.first, group.first);
                       const Interval terms = at.scaled(count, at.product(x, y));
                       sums.partial = at.sum(sums.partial, with_zero(terms));
                       sums.finished = at.sum(sums.finished, terms);
                     }
                     return sums;
                   });
  }

 private:
  void cut(Int128 channel) {
    if (channel > 0 && channel < channels_) cuts_.push_back(static_cast<std::uint32_t>(channel));
  }

  void cut_like(const ChannelIntervals& input, Int128 moved_by) {
    for (const auto& run : input.runs()) cut(run.channels.first + moved_by);
  }

  // Only where a stored array has an entry for each channel.
  void cut_everywhere() {
    for (std::uint32_t channel = 0; channel < channels_; ++channel) cut(channel);
  }

  void start_runs() {
    cuts_.push_back(channels_);
    std::ranges::sort(cuts_);
    std::uint32_t first = 0;
    for (const std::uint32_t end : cuts_) {
      if (end > first) runs_.push_back({{first, end - first}});
      first = end;
    }
  }

  ChannelPass pass_for(ChannelProof& run) { return {saturated_, run.intermediates, run.channels}; }

  void bound_runs(const whg1::Operator& op,
                  const std::function<std::vector<Interval>(std::uint32_t)>& inputs_of) {
    start_runs();
    for (ChannelProof& run : runs_) {
      const std::vector<Interval> inputs = inputs_of(run.channels.first);
      NodePass pass(loaded_, node_, inputs, run.channels, run.intermediates);
      run.result = apply_rule(op, pass);
      saturated_ = saturated_ || pass.saturated();
    }
  }

  // For an operator whose channel c reads channel c of each input, or an input's only channel.
  void bound_in_place(const whg1::Operator& op, std::span<const ChannelIntervals> inputs) {
    for (const ChannelIntervals& input : inputs) cut_like(input, 0);
    bound_runs(op, [&](std::uint32_t channel) {
      std::vector<Interval> intervals;
      for (const ChannelIntervals& input : inputs)
        intervals.push_back(input.at(input.channels() == 1 ? 0 : channel));
      return intervals;
    });
  }

  // gram and apply: a channel of x meets every channel of its group in y.
  void bound_products(const auto& op, whg1::SumKeys keys, const auto& sums_of) {
    const std::uint32_t depth = channels_ / op.groups;
    cut_like(x_, 0);
    for (const auto& run : inputs_[1].runs()) {
      const std::uint32_t group_start = run.channels.first / depth * depth;
      cut(group_start);
      cut(Int128{group_start} + depth);
    }
    start_runs();
    for (ChannelProof& run : runs_) {
      const ChannelPass at = pass_for(run);
      const std::uint32_t first = run.channels.first;
      const SumBounds sums = sums_of(x_.at(first), ChannelRun{first / depth * depth, depth}, at);
      at.record(keys.term, sums.term);
      at.record(keys.acc, sums.partial);
      run.result = requantise(sums.finished, op.requant.channel(0), at);
    }
  }

  const whg1::LoadedGraph& loaded_;
  const whg1::Node& node_;
  std::span<const ChannelIntervals> inputs_;
  const ChannelIntervals& x_;
  Reach reach_;
  std::uint32_t channels_;
  std::vector<std::uint32_t> cuts_;
  std::vector<ChannelProof> runs_;
  bool saturated_ = false;
};

}  // namespace

std::optional<Interval> NodeProof::hull(Key key) const {
  Hull all;
  for (const ChannelProof& run : runs) {
    if (const Interval* interval = run.intermediates.find(key)) all.add(*interval);
  }
  return all.empty() ? std::nullopt : std::optional(all.interval());
}

Interval NodeProof::result() const {
  Hull all;
  for (const ChannelProof& run : runs) all.add(run.result);
  return all.interval();
}

NodeProof bound_channels(const whg1::LoadedGraph& loaded, const whg1::Node& node,
                         std::span<const ChannelIntervals> inputs, Reach reach) {
  ChannelRule rule(loaded, node, inputs, reach);
  std::visit(rule, node.op);
  return std::move(rule).proof();
}

// Unlike the certificate's rule, this requantises only the finished sum.
ChannelProof bound_from_sum(const Kernel& kernel, std::uint32_t channel, const SumBounds& sum,
                            bool& saturated) {
  constexpr std::size_t keys_of_convolution = 6;
  ChannelProof proof{.channels = {channel, 1}, .sum = sum};
  proof.intermediates.reserve(keys_of_convolution);
  const ChannelPass at(saturated, proof.intermediates, proof.channels);
  const whg1::Requant::Channel rq = kernel.requant->channel(channel);
  at.record(kernel.keys.term, sum.term);
  at.record(kernel.keys.acc, at.sum(sum.partial, with_zero(Interval::point(rq.pre_bias))));
  proof.result = requantise(at.offset(sum.finished, rq.pre_bias), rq, at);
  return proof;
}

}  // namespace wai::bounds
