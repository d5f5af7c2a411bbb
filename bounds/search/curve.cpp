#include "bounds/search/curve.hpp"

#include <cmath>

namespace wai::bounds {

Curve::Curve(const SearchContext& context, const Geometry& geometry, TensorId tensor, Stage stage)
    : channels_(context.graph.tensors[tensor].channels) {
  const std::optional<NodeId> maker = context.makers[tensor];
  if (!maker || stage == Stage::operands) return;
  const whg1::Node& node = context.graph.nodes[*maker];
  scale_by(node.op, geometry);
  const bool functions = piecewise_like(node.op);
  if (const whg1::TensorDecl& declared = context.graph.tensors[tensor];
      stage == Stage::stored && declared.policy != whg1::Policy::derived) {
    const auto lo = static_cast<double>(declared.range.lo);
    const auto hi = static_cast<double>(declared.range.hi);
    least_ = std::clamp(least_, lo, hi);
    greatest_ = std::clamp(greatest_, lo, hi);
  }
  const SharedNodeProof proof = context.proof.of(*maker);
  for (const ChannelProof& run : proof->runs) {
    const Interval& range =
        functions ? context.proof.tensors[node.inputs.front()].at(run.channels.first) : run.result;
    const double lo = approximate(range.lo);
    const double hi = approximate(range.hi);
    for (const std::uint32_t channel : run.channels.each())
      channels_[channel].chord = lo < hi ? (bent(hi) - bent(lo)) / (hi - lo) : 0;
  }
}

void Curve::scale_by(const whg1::Operator& op, const Geometry& geometry) {
  const whg1::Requant* requant = whg1::requant_of(op);
  const auto* chscale = std::get_if<whg1::Chscale>(&op);
  for (std::uint32_t c = 0; c < channels_.size(); ++c) {
    Channel& channel = channels_[c];
    if (const auto* fill = std::get_if<whg1::Fill>(&op))
      channel.bias = static_cast<double>(whg1::value_of(fill->value, geometry.scalars));
    if (const auto* norm = std::get_if<whg1::LayernormC>(&op))
      channel.scale = norm->gamma[c] < 0 ? -1 : 1;
    if (requant == nullptr && chscale == nullptr) continue;
    const whg1::Requant::Channel rq =
        requant != nullptr
            ? requant->channel(c)
            : chscale->channel(static_cast<std::size_t>(geometry.scalars[chscale->scalar]), c);
    channel.scale = std::ldexp(static_cast<double>(rq.multiplier), -static_cast<int>(rq.shift));
    const bool floors =
        rq.rounding == whg1::Rounding::floor && channel.scale != std::floor(channel.scale);
    channel.bias = static_cast<double>(rq.pre_bias) * channel.scale +
                   static_cast<double>(rq.post_bias) - (floors ? 0.5 : 0);
  }
}

bool Curve::piecewise_like(const whg1::Operator& op) {
  if (std::holds_alternative<whg1::Relu>(op) || std::holds_alternative<whg1::Elu>(op)) {
    least_ = 0;
  } else if (std::holds_alternative<whg1::Abs>(op)) {
    negative_slope_ = -1;
  } else if (const auto* leaky = std::get_if<whg1::Leaky>(&op)) {
    negative_slope_ =
        std::ldexp(static_cast<double>(leaky->slope), -static_cast<int>(leaky->shift));
  } else if (const auto* clamp = std::get_if<whg1::Clamp>(&op)) {
    least_ = static_cast<double>(clamp->range.lo);
    greatest_ = static_cast<double>(clamp->range.hi);
  } else if (const auto* lut = std::get_if<whg1::Lut16>(&op)) {
    table_ = &lut->table;
  } else {
    return false;
  }
  return true;
}

double Curve::bent(double value) const {
  if (table_ != nullptr) {
    const double entry =
        std::fmin(std::fmax(value + whg1::Lut16::zero_entry + 0.5, 1), whg1::Lut16::entries - 1);
    value = static_cast<double>((*table_)[static_cast<std::size_t>(entry)]);
  }
  return std::clamp(value < 0 ? value * negative_slope_ : value, least_, greatest_);
}

Curve::Point Curve::at(std::uint32_t channel, double operand, double relaxation) const {
  const Channel& own = channels_[channel];
  const double scaled = operand * own.scale + own.bias;
  const double value = bent(scaled);
  double local = value <= least_ || value >= greatest_ ? 0 : (scaled < 0 ? negative_slope_ : 1);
  if (table_ != nullptr) local = bent(scaled + 0.5) - bent(scaled - 0.5);
  return {value, own.scale * (local + relaxation * (own.chord - local))};
}

}  // namespace wai::bounds
