// The ways in which a board's arithmetic may differ from the model's.
#pragma once

#include "certifier/target/target.hpp"

namespace wai::kit {

using audit::Interval;

// When a sum is held to its register. Only a convolution's terms have an order.
struct Adding {
  enum class Order : std::uint8_t { finished, weights, channels_last };
  enum class Bias : std::uint8_t { first, last, outside };

  Order order = Order::finished;
  Bias bias = Bias::first;
};

// clang-format off
namespace fault {
struct Rounding { whg1::Rounding rounding; };
struct Accumulator { Bits bits; audit::Overflow overflow; Adding adding{}; };
struct Partial { bool is_unsigned = false; };
struct Float32 { Adding adding{}; };
struct Multiplier { Bits bits; whg1::Rounding cut = whg1::Rounding::half_up; bool lowers_shift = true; };
struct Policy { bool wraps_whole_bytes = false; bool in_clamps = true; bool only_above = false; };

using Kind = std::variant<Rounding, Accumulator, Partial, Float32, Multiplier, Policy>;
}  // namespace fault
// clang-format on

constexpr Range pair_range{-32768, 32767};  // of fault::Partial
constexpr std::int64_t exact_in_float32 = std::int64_t{1} << audit::float32_digits;
// `nearest` leaves a tie open, so it is no one way to compute.
inline constexpr std::array board_roundings{whg1::Rounding::floor,     whg1::Rounding::half_up,
                                            whg1::Rounding::half_even, whg1::Rounding::half_away,
                                            whg1::Rounding::to_zero,   whg1::Rounding::twice,
                                            whg1::Rounding::float32};

struct Fault {
  fault::Kind kind;
  std::optional<NodeId> node{};  // or else every node that can have it
  bool only_in_sums = false;

  bool is_at(const whg1::Graph& graph, NodeId id) const;

  // As a finding has them.
  std::string_view key() const;
  std::optional<std::string> actual() const;
  // "the sum wraps at 24 bits"
  std::string words() const;
};

// Of a node that requantises.
whg1::Requant::Channel requant_at(const whg1::Node& node, std::uint32_t channel,
                                  const whg1::ScalarValues& scalars);
// The bits of its widest multiplier, without a sign.
Bits multiplier_bits(const whg1::Node& node);

// One channel's requantisation with the fault and without. They are alike unless the fault is in
// the rounding or the multiplier.
audit::TwoRoundings two_roundings(const fault::Kind& kind, const whg1::Requant::Channel& channel);

// What a board adds to the activations of a convolution before it multiplies them.
std::int64_t offset_at(const whg1::Graph& graph, const whg1::Node& node,
                       const fault::Partial& kind);

// The ranges that the fault wraps in, for one of the node's outputs.
struct Saturations {
  Saturations(const whg1::Graph& graph, const whg1::Node& node, TensorId output,
              const fault::Policy& kind);

  std::optional<Range> clamp;  // which comes first
  std::optional<Range> policy;
};

}  // namespace wai::kit
