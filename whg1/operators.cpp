#include "whg1/operators.hpp"

#include <utility>

namespace wai::whg1 {
namespace {

constexpr std::array<OperatorInfo, operator_count> infos{{
    {"conv"},
    {"rescale"},
    {"chscale"},
    {"lut16"},
    {"add", 2, 2},
    {"concat", 2, 255},
    {"chunk_add"},
    {"split"},
    {"pixel_shuffle"},
    {"pixel_unshuffle"},
    {"clamp"},
    {"relu"},
    {"leaky"},
    {"pad_rep"},
    {"crop_to", 2, 2},
    {"mul", 2, 2},
    {"conv_transpose"},
    {.name = "igdn", .takes_root = true},
    {"abs"},
    {"crop"},
    {.name = "subpos_split", .outputs = 4},
    {"subpos_merge", 4, 4},
    {"fill"},
    {.name = "layernorm_c", .divides = true, .takes_root = true},
    {.name = "l2norm", .divides = true, .takes_root = true},
    {.name = "softmax", .divides = true},
    {.name = "sigmoid", .divides = true},
    {.name = "elu", .divides = true},
    {"gram", 2, 2},
    {"apply", 2, 2},
}};

template <std::size_t... Position>
constexpr std::array<Operator, operator_count> every_operator(
    std::index_sequence<Position...> /*positions*/) {
  return {Operator(std::in_place_index<Position>)...};
}

constexpr auto blank_operators = every_operator(std::make_index_sequence<operator_count>());

}  // namespace

std::string_view name_of(Rounding rounding) {
  constexpr std::array<std::string_view, 3> names{"floor", "half_up", "half_even"};
  return names.at(static_cast<std::size_t>(rounding));
}

Requant::Channel Requant::channel(std::uint32_t index) const {
  const auto position = [&](Spread spread) { return spread == Spread::per_channel ? index : 0U; };
  return {
      .multiplier =
          multiplier_spread == Spread::none ? 1 : multipliers[position(multiplier_spread)],
      .shift = static_cast<std::uint32_t>(shifts[position(shift_spread)]),
      .rounding = rounding,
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
