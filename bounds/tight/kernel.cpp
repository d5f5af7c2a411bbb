#include "bounds/tight/kernel.hpp"

namespace wai::bounds {

std::optional<Kernel> Kernel::of(const whg1::Graph& graph, const whg1::Node& node) {
  const std::uint32_t in = graph.channels_in(node);
  if (const auto* op = std::get_if<whg1::Conv>(&node.op)) {
    return Kernel{false,       op->out_channels, in,           in / op->groups, op->rows,
                  op->columns, op->weights,      &op->requant, whg1::conv_keys};
  }
  if (const auto* op = std::get_if<whg1::ConvTranspose>(&node.op)) {
    return Kernel{true,        op->out_channels, in,
                  in,          op->rows,         op->columns,
                  op->weights, &op->requant,     whg1::conv_transpose_keys};
  }
  return std::nullopt;
}

bool Kernel::can_miss(const whg1::Axis& axis, std::uint32_t tap) const {
  const std::int64_t i = tap;
  const std::int64_t pad = axis.pad;
  if (!transposed) return i < pad || i + pad >= axis.kernel;
  // Input position -1 would reach output position i - stride - pad, and likewise past the far end.
  return i - axis.stride >= pad ||
         i + axis.stride + pad < std::int64_t{axis.kernel} + axis.output_pad;
}

}  // namespace wai::bounds
