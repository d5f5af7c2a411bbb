// The WHM1 and WAM1 networks that four of the lowerings are made of.
#pragma once

#include "certifier/lower/lowerings.hpp"

namespace wai::certifier {

enum class NetworkFormat : std::uint8_t { whm1, wam1 };

struct Layer {
  whg1::Operator op;
  std::optional<Range> safe_input{};            // a relu has none
  std::optional<std::uint32_t> out_channels{};  // a relu or leaky keeps its input's
};

// Its arrays view the bytes that it was read from.
struct Network {
  std::uint32_t fraction_bits = 0;  // afrac
  std::uint32_t input_channels = 0;
  std::vector<Layer> layers;
};

// `start` is where `bytes` lie in their file. Throws a Refusal.
Network read_network(Bytes bytes, NetworkFormat format, std::size_t start = 0);
Network read_network(const File& member, NetworkFormat format);

}  // namespace wai::certifier
