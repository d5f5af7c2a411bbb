#include "whg1/read_parameters.hpp"

#include <fmt/format.h>

namespace wai::whg1 {
namespace {

using Context = ParameterContext;

std::uint32_t read_count(Cursor& in, std::string_view field) {
  return in.read<std::uint32_t>(field, 1);
}

Width read_weight_width(Cursor& in) {
  const auto bytes = in.read<std::uint8_t>("w_bytes");
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) {
    in.refuse(fmt::format("w_bytes is {}; it must be 1, 2, 4 or 8", bytes));
  }
  return static_cast<Width>(bytes);
}

Width read_wide_width(Cursor& in, std::string_view field) {
  const auto bytes = in.read<std::uint8_t>(field);
  if (bytes != 4 && bytes != 8) in.refuse(fmt::format("{} is {}; it must be 4 or 8", field, bytes));
  return static_cast<Width>(bytes);
}

// The width field of an array that the block does not have.
Width read_absent_width(Cursor& in, std::string_view field) {
  in.read<std::uint8_t>(field, 0, 0);
  return Width::i8;
}

ScalarId scalar_numbered(const Cursor& in, Context context, Int128 number) {
  return {in.position("scalar", number, context.scalars)};
}

// The most that an operator allows its RQ block to hold.
struct RequantLimits {
  BiasKind bias = BiasKind::post;
  Spread multipliers = Spread::per_channel;
  Spread shifts = Spread::per_channel;
};

IntArray read_shifts(Cursor& in, std::uint32_t count) {
  const IntArray shifts = in.array("the shifts", {count}, Width::i8);
  for (std::uint32_t channel = 0; channel < count; ++channel) {
    const std::uint8_t shift = shifts.bytes()[channel];
    if (shift > most_shift) {
      in.refuse_at(in.field_offset() + channel,
                   fmt::format("shift of channel {} is {}; the most allowed is {}", channel, shift,
                               most_shift));
    }
  }
  return shifts;
}

Requant read_requant(Cursor& in, std::uint32_t channels, RequantLimits limits = {}) {
  Requant rq;
  rq.rounding = in.code("round", last_standard_rounding);
  rq.bias_kind = in.code("bias", limits.bias);
  rq.multiplier_spread = in.code("m_kind", limits.multipliers);
  rq.shift_spread = static_cast<Spread>(
      in.read<std::uint8_t>("s_kind", 1, static_cast<std::uint8_t>(limits.shifts)));
  const bool multiplies = rq.multiplier_spread != Spread::none;
  const bool biased = rq.bias_kind != BiasKind::none;
  const Width multiplier_width = multiplies ? read_wide_width(in, "m_bytes")
                                            : read_absent_width(in, "m_bytes with no multiplier");
  const Width bias_width =
      biased ? read_wide_width(in, "b_bytes") : read_absent_width(in, "b_bytes with no bias");
  in.zeros(2);

  const auto count = [&](Spread spread) { return spread == Spread::per_channel ? channels : 1U; };
  if (multiplies) {
    rq.multipliers = in.array("the multipliers", {count(rq.multiplier_spread)}, multiplier_width);
  }
  rq.shifts = read_shifts(in, count(rq.shift_spread));
  if (biased) rq.biases = in.array("the biases", {channels}, bias_width);
  return rq;
}

template <Convolution Op>
void read_geometry(Cursor& in, Op& op) {
  op.out_channels = read_count(in, "cout");
  op.rows.kernel = read_count(in, "kh");
  op.columns.kernel = read_count(in, "kw");
  op.rows.stride = read_count(in, "sh");
  op.columns.stride = read_count(in, "sw");
  op.rows.pad = in.read<std::uint32_t>("ph");
  op.columns.pad = in.read<std::uint32_t>("pw");
}

template <Convolution Op>
void read_requant_and_weights(Cursor& in, std::uint32_t channels_read, Op& op) {
  const Width width = read_weight_width(in);
  in.zeros(3);
  op.requant = read_requant(in, op.out_channels);
  op.weights = in.array("the weights",
                        {op.out_channels, channels_read, op.rows.kernel, op.columns.kernel}, width);
}

void read(Cursor& in, Context context, Conv& op) {
  read_geometry(in, op);
  op.groups = read_count(in, "groups");
  if (context.channels % op.groups != 0 || op.out_channels % op.groups != 0) {
    in.refuse(fmt::format("groups is {}; it must divide the {} input and {} output channels",
                          op.groups, context.channels, op.out_channels));
  }
  read_requant_and_weights(in, context.channels / op.groups, op);
}

void read(Cursor& in, Context context, ConvTranspose& op) {
  read_geometry(in, op);
  op.rows.output_pad = in.read<std::uint32_t>("oph");
  op.columns.output_pad = in.read<std::uint32_t>("opw");
  read_requant_and_weights(in, context.channels, op);
}

void read(Cursor& in, Context context, Rescale& op) {
  op.requant = read_requant(in, context.channels);
}

void read(Cursor& in, Context context, Mul& op) {
  op.requant = read_requant(in, context.channels, {.bias = BiasKind::none});
}

void read(Cursor& in, Context context, OneOf<Gram, Apply> auto& op) {
  op.groups = read_count(in, "groups");
  op.requant = read_requant(in, context.channels, {BiasKind::none, Spread::none, Spread::shared});
}

void read(Cursor& in, Context context, Chscale& op) {
  op.scalar = scalar_numbered(in, context, in.read<std::uint32_t>("scalar"));
  op.rows = read_count(in, "n_rows");
  op.rounding = in.code("round", last_standard_rounding);
  const Width width = read_wide_width(in, "m_bytes");
  op.shift = in.read<std::uint8_t>("shift", 0, most_shift);
  in.zeros(1);
  op.multipliers = in.array("the multipliers", {op.rows, context.channels}, width);
}

void read(Cursor& in, Context /*context*/, Lut16& op) {
  op.in_exponent = in.read<std::int8_t>("e_in");
  op.out_exponent = in.read<std::int8_t>("e_out");
  in.zeros(2);
  op.table = in.array("the table", {Lut16::entries}, Width::i16);
  if (op.table[0] != 0) in.refuse(fmt::format("T[0] is {}; it must be 0", op.table[0]));
}

void read(Cursor& /*in*/, Context /*context*/, NoParameters auto& /*op*/) {}

void read(Cursor& in, Context /*context*/, Split& op) {
  op.start = in.read<std::uint32_t>("start");
  op.count = read_count(in, "count");
}

void read(Cursor& in, Context /*context*/, OneOf<PixelShuffle, PixelUnshuffle> auto& op) {
  op.factor = read_count(in, "r");
}

void read(Cursor& in, Context /*context*/, Clamp& op) { op.range = in.range(); }

void read(Cursor& in, Context /*context*/, Leaky& op) {
  op.slope = in.read<std::int64_t>("a");
  op.shift = in.read<std::uint32_t>("f", 0, most_leaky_shift);
}

void read(Cursor& in, Context /*context*/, PadRep& op) { op.multiple = read_count(in, "m"); }

void read(Cursor& in, Context context, Igdn& op) {
  op.gamma_shift = in.read<std::uint32_t>("gf", 0, most_shift);
  op.result_shift = in.read<std::uint32_t>("frac", 0, most_shift);
  const Width width = read_wide_width(in, "g_bytes");
  in.zeros(7);
  op.gamma = in.array("gamma", {context.channels, context.channels}, width);
  op.beta = in.array("beta", {context.channels}, Width::i64);
}

// A kind byte, padding up to the value's own size, and the value.
template <class Value>
Operand read_operand(Cursor& in, Context context, std::string_view field) {
  const bool from_scalar = in.read<std::uint8_t>("an operand's kind", 0, 1) == 1;
  in.zeros(sizeof(Value) - 1);
  const auto value = in.read<Value>(field);
  if (from_scalar) return scalar_numbered(in, context, value);
  return std::int64_t{value};
}

void read(Cursor& in, Context context, Crop& op) {
  op.top = read_operand<std::uint32_t>(in, context, "y0");
  op.left = read_operand<std::uint32_t>(in, context, "x0");
  op.height = read_operand<std::uint32_t>(in, context, "h");
  op.width = read_operand<std::uint32_t>(in, context, "w");
}

void read(Cursor& in, Context context, Fill& op) {
  op.value = read_operand<std::int64_t>(in, context, "value");
}

void read(Cursor& in, Context /*context*/, OneOf<SubposSplit, SubposMerge> auto& op) {
  std::ranges::copy(in.array("order", {4}, Width::i8).bytes(), op.order.begin());
  if (!std::ranges::is_permutation(op.order, SubposOrder{0, 1, 2, 3})) {
    in.refuse(fmt::format("order is {}, {}, {}, {}; it must be a permutation of 0 to 3",
                          op.order[0], op.order[1], op.order[2], op.order[3]));
  }
}

void read(Cursor& in, Context context, LayernormC& op) {
  op.epsilon = in.read<std::uint64_t>("eps", 1);
  const Width width = read_wide_width(in, "g_bytes");
  in.zeros(7);
  op.gamma = in.array("gamma", {context.channels}, width);
  op.beta = in.array("beta", {context.channels}, Width::i64);
}

void read(Cursor& in, Context /*context*/, L2norm& op) {
  op.epsilon = in.read<std::uint64_t>("eps", 1);
}

void read(Cursor& in, Context /*context*/, Elu& op) { op.alpha = in.read<std::int64_t>("alpha"); }

}  // namespace

void read_parameters(Cursor& in, ParameterContext context, Operator& op) {
  std::visit([&](auto& one) { read(in, context, one); }, op);
}

}  // namespace wai::whg1
