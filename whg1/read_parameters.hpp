#pragma once

#include "whg1/cursor.hpp"
#include "whg1/operators.hpp"

namespace wai::whg1 {

constexpr std::uint8_t most_shift = 127;
constexpr std::uint8_t most_leaky_shift = 63;

// What a node's parameters depend on.
struct ParameterContext {
  std::uint32_t channels = 1;  // of the node's first input
  std::size_t scalars = 0;
};

// Fills in the parameters of whichever operator `op` holds.
void read_parameters(Cursor& in, ParameterContext context, Operator& op);

}  // namespace wai::whg1
