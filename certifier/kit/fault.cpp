#include "certifier/kit/fault.hpp"

#include <fmt/format.h>

#include "bounds/weights.hpp"

namespace wai::kit {
namespace {

using Duty = whg1::Origin::Duty;

struct CanHave {
  const whg1::Graph& graph;
  const whg1::Node& node;
  bool is_alone;

  // The multiplier of an average stands for a division.
  bool requantises() const {
    return info_of(node.op).keys.has(whg1::Key::rq_t) &&
           !has_duty(node.origin.get(), Duty::average) &&
           !has_duty(node.origin.get(), Duty::bare_sum);
  }

  bool operator()(const fault::Rounding& other) const {
    const whg1::Requant* block = requant_of(node.op);
    return requantises() &&
           other.rounding !=
               (block != nullptr ? block->rounding : std::get<whg1::Chscale>(node.op).rounding);
  }
  bool operator()(const fault::Multiplier& cut) const {
    return requantises() && multiplier_bits(node) > cut.bits;
  }
  bool operator()(const OneOf<fault::Accumulator, fault::Float32> auto&) const {
    return sum_keys_of(node.op).has_value();
  }
  bool operator()(const fault::Partial& pairs) const {
    return (std::holds_alternative<whg1::Conv>(node.op) ||
            std::holds_alternative<whg1::ConvTranspose>(node.op)) &&
           !(is_alone && pairs.is_unsigned && offset_at(graph, node, pairs) == 0);
  }
  bool operator()(const fault::Policy& wraps) const {
    return std::ranges::any_of(node.outputs, [&](TensorId output) {
      const Saturations ranges(graph, node, output, wraps);
      return ranges.clamp || ranges.policy;
    });
  }
};

std::string words_of(const Adding& adding) {
  constexpr std::array<std::string_view, 3> orders{"",
                                                   ", after each term in the order of the weights",
                                                   ", after each term with channels innermost"};
  constexpr std::array<std::string_view, 3> biases{"", ", with the bias added last",
                                                   ", with the bias added outside it"};
  return fmt::format("{}{}", orders.at(static_cast<std::size_t>(adding.order)),
                     biases.at(static_cast<std::size_t>(adding.bias)));
}

struct Named {
  std::string_view key;
  std::optional<std::string> actual;
  std::string words;
};

struct NameOf {
  Named operator()(const fault::Rounding& one) const {
    const std::string name(name_of(one.rounding));
    return {"rounding", name, "the rounding is " + name};
  }
  Named operator()(const fault::Accumulator& one) const {
    const std::string_view verb = one.overflow == audit::Overflow::wrap ? "wrap" : "saturate";
    return {"accumulator", fmt::format("s{} {}", one.bits.value, verb),
            fmt::format("the sum {}s at {} bits{}", verb, one.bits.value, words_of(one.adding))};
  }
  Named operator()(const fault::Partial& one) const {
    return {"partial", "s16",
            fmt::format("the products of each pair of input channels saturate at 16 bits{}",
                        one.is_unsigned ? ", with 8-bit activations made unsigned" : "")};
  }
  Named operator()(const fault::Float32& one) const {
    return {"float32", {}, "the sum passes through a float32" + words_of(one.adding)};
  }
  Named operator()(const fault::Multiplier& one) const {
    return {"multiplier", fmt::format("{} bits", one.bits.value),
            fmt::format("the multiplier is {} to {} bits{}",
                        one.cut == whg1::Rounding::floor ? "truncated" : "rounded", one.bits.value,
                        one.lowers_shift ? "" : " at the same shift")};
  }
  Named operator()(const fault::Policy& one) const {
    return {"policy",
            {},
            fmt::format("a result {}wraps {}where it should saturate{}",
                        one.only_above ? "that is too high " : "",
                        one.wraps_whole_bytes ? "in its integer type " : "",
                        one.in_clamps ? "" : ", except in a clamp")};
  }
};

}  // namespace

bool Fault::is_at(const whg1::Graph& graph, NodeId id) const {
  const whg1::Node& own = graph.nodes[id];
  return node.value_or(id) == id && !has_duty(own.origin.get(), Duty::lowering) &&
         (!only_in_sums || sum_keys_of(own.op)) &&
         std::visit(CanHave{graph, own, node.has_value()}, kind);
}

std::string_view Fault::key() const { return std::visit(NameOf(), kind).key; }
std::optional<std::string> Fault::actual() const { return std::visit(NameOf(), kind).actual; }
std::string Fault::words() const { return std::visit(NameOf(), kind).words; }

whg1::Requant::Channel requant_at(const whg1::Node& node, std::uint32_t channel,
                                  const whg1::ScalarValues& scalars) {
  if (const whg1::Requant* block = requant_of(node.op)) return block->channel(channel);
  const auto& table = std::get<whg1::Chscale>(node.op);
  return table.channel(static_cast<std::size_t>(scalars[table.scalar]), channel);
}

Bits multiplier_bits(const whg1::Node& node) {
  const whg1::Requant* block = requant_of(node.op);
  const auto* table = std::get_if<whg1::Chscale>(&node.op);
  const whg1::IntArray multipliers =
      block != nullptr ? block->multipliers
                       : (table != nullptr ? table->multipliers : whg1::IntArray());
  return {multipliers.size() == 0 ? 1
                                  : Interval::of(bounds::extremes(multipliers)).bits().value - 1};
}

audit::TwoRoundings two_roundings(const fault::Kind& kind, const whg1::Requant::Channel& channel) {
  audit::TwoRoundings two{.scale = {channel.multiplier, channel.shift},
                          .model = channel.rounding,
                          .target = channel.rounding,
                          .post_bias = channel.post_bias,
                          .second_shift = channel.shift - channel.first_shift()};
  if (const auto* other = std::get_if<fault::Rounding>(&kind)) two.target = other->rounding;
  if (const auto* cut = std::get_if<fault::Multiplier>(&kind)) {
    // A board whose shift is too short to be lowered still loses the bits.
    constexpr std::uint32_t room = 64;
    const auto kept = shortened({channel.multiplier, room},
                                audit::Limit::of_width({cut->bits.value + 1}), cut->cut);
    if (!kept) return two;
    const std::uint32_t dropped = room - kept->shift;
    two.shortened = cut->lowers_shift && dropped <= channel.shift
                        ? audit::Scale{kept->multiplier, channel.shift - dropped}
                        : audit::Scale{audit::Math().multiply(kept->multiplier,
                                                              audit::Number::power_of_two(dropped)),
                                       channel.shift};
  }
  return two;
}

std::int64_t offset_at(const whg1::Graph& graph, const whg1::Node& node,
                       const fault::Partial& kind) {
  constexpr Range unsigned_byte{0, 255};
  const Range declared = graph.tensors[node.inputs.front()].range;
  return kind.is_unsigned && declared.lo < 0 &&
                 unsigned_byte.holds(Int128{declared.hi} - declared.lo) &&
                 unsigned_byte.holds(-Int128{declared.lo})
             ? -declared.lo
             : 0;
}

Saturations::Saturations(const whg1::Graph& graph, const whg1::Node& node, TensorId output,
                         const fault::Policy& kind) {
  if (const auto* op = std::get_if<whg1::Clamp>(&node.op); op != nullptr && kind.in_clamps)
    clamp = op->range;
  if (graph.tensors[output].policy == whg1::Policy::saturate) policy = graph.tensors[output].range;
}

}  // namespace wai::kit
