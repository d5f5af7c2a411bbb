// §13.2: the widest input that a layer of a WHM1 or WAM1 network can take within 64 bits.
#pragma once

#include <optional>

#include "whg1/operators.hpp"

namespace wai::certifier {

// Each gives nothing when not even an input of 0 is safe.
std::optional<Range> safe_input(const whg1::IntArray& weights, std::uint32_t out_channels,
                                const whg1::Requant& requant);
std::optional<Range> safe_input(const whg1::Igdn& op);
std::optional<Range> safe_input(const whg1::Leaky& op);

}  // namespace wai::certifier
