// The entropy decoder with one 64-bit state, which reads its stream in words of 32 bits.
#pragma once

#include <optional>

#include "certifier/stage/small.hpp"

namespace wai::stage {

struct RansTable {
  Integers cdf;  // its last interval is the escape
  Int128 offset;
};

struct RansModes {
  enum class Tables : std::uint8_t { t4097, t65537 };
  enum class End : std::uint8_t { canonical, lenient };

  Tables tables;
  End end;
  std::optional<Clamp> strict;  // the range of the symbols, if escapes are strict
};

// `reads` has the number of each symbol's table.
OrRefusal<std::vector<std::int64_t>> rans64_decode(Bytes stream, std::span<const RansTable> tables,
                                                   const Integers& reads, const RansModes& modes);

}  // namespace wai::stage
