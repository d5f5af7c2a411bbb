#include "whg1/operators.hpp"

#include <utility>

namespace wai::whg1 {
namespace {

constexpr KeySet requant_keys("rq");
constexpr KeySet root_keys("rsq");
constexpr KeySet exp_keys("exp");

constexpr std::array<OperatorInfo, operator_count> infos{{
    {.name = "conv",
     .keys = KeySet("conv") | requant_keys,
     .parameters = {"conv.w", "rq.b", "rq.m", "rq.s"}},
    {.name = "rescale", .keys = requant_keys, .parameters = {"rq.b", "rq.m", "rq.s"}},
    {.name = "chscale", .keys = requant_keys, .parameters = {"rq.m", "rq.s"}},
    {"lut16"},
    {"add", 2, 2},
    {"concat", 2, 255},
    {"chunk_add"},
    {"split"},
    {"pixel_shuffle"},
    {"pixel_unshuffle"},
    {"clamp"},
    {"relu"},
    {.name = "leaky", .keys = KeySet("leaky"), .parameters = {"leaky.a"}},
    {"pad_rep"},
    {"crop_to", 2, 2},
    {"mul", 2, 2, KeySet("mul") | requant_keys, {"rq.m", "rq.s"}},
    {.name = "conv_transpose",
     .keys = KeySet("convT") | requant_keys,
     .parameters = {"convT.w", "rq.b", "rq.m", "rq.s"}},
    {.name = "igdn",
     .keys = KeySet("igdn"),
     .parameters = {"igdn.frac", "igdn.gamma", "igdn.gf"},
     .takes_root = true},
    {"abs"},
    {"crop"},
    {.name = "subpos_split", .outputs = 4},
    {"subpos_merge", 4, 4},
    {"fill"},
    {.name = "layernorm_c", .keys = KeySet("ln") | root_keys, .divides = true, .takes_root = true},
    {.name = "l2norm", .keys = KeySet("l2") | root_keys, .divides = true, .takes_root = true},
    {.name = "softmax", .keys = KeySet("sm") | exp_keys, .divides = true},
    {.name = "sigmoid", .keys = KeySet("sig") | exp_keys, .divides = true},
    {.name = "elu", .keys = KeySet("elu") | exp_keys, .divides = true},
    {"gram", 2, 2, KeySet("gram") | requant_keys, {"rq.s"}},
    {"apply", 2, 2, KeySet("apply") | requant_keys, {"rq.s"}},
}};

template <std::size_t... Position>
constexpr std::array<Operator, operator_count> every_operator(
    std::index_sequence<Position...> /*positions*/) {
  return {Operator(std::in_place_index<Position>)...};
}

constexpr auto blank_operators = every_operator(std::make_index_sequence<operator_count>());

}  // namespace

Requant::Channel Requant::channel(std::uint32_t index) const {
  const auto position = [&](Spread spread) { return spread == Spread::per_channel ? index : 0U; };
  const auto shift = static_cast<std::uint32_t>(shifts[position(shift_spread)]);
  return {
      .multiplier =
          multiplier_spread == Spread::none ? 1 : multipliers[position(multiplier_spread)],
      .shift = shift,
      .rounding = rounding == Rounding::twice && shift <= first_of_two_shifts ? Rounding::half_up
                                                                              : rounding,
      .pre_bias = bias_kind == BiasKind::pre ? biases[index] : 0,
      .post_bias = bias_kind == BiasKind::post ? biases[index] : 0,
  };
}

bool Requant::uniform() const {
  return bias_kind == BiasKind::none && multiplier_spread != Spread::per_channel &&
         shift_spread != Spread::per_channel;
}

Requant::Channel Chscale::channel(std::size_t row, std::uint32_t index) const {
  const std::size_t channels = multipliers.size() / rows;
  return {.multiplier = multipliers[row * channels + index], .shift = shift, .rounding = rounding};
}

const OperatorInfo& info_of(const Operator& op) { return infos.at(op.index()); }

const Operator& OpCode::blank() const { return blank_operators.at(index_); }

std::optional<Operator> operator_with_code(std::size_t code) {
  if (code < 1 || code > operator_count) return std::nullopt;
  return blank_operators.at(code - 1);
}

std::optional<Operator> operator_named(std::string_view name) {
  for (const Operator& op : blank_operators) {
    if (name_of(op) == name) return op;
  }
  return std::nullopt;
}

const Requant* requant_of(const Operator& op) {
  return std::visit(
      []<class Op>(const Op& one) -> const Requant* {
        if constexpr (HasRequant<Op>) return &one.requant;
        return nullptr;
      },
      op);
}

}  // namespace wai::whg1
