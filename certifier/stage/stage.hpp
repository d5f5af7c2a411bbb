// stage/ has the standard's stage operators (§5E), which run between a codec's graphs: the entropy
// decoders in rans64.hpp and mans.hpp, predictors.hpp, and the small operators in small.hpp. Each
// is a plain function that knows no JSON and no graph. No certificate rests on them. This header
// has what they share.
#pragma once

#include <array>
#include <variant>

#include "whg1/types.hpp"

namespace wai::stage {

enum class StageCode : std::uint8_t {
  model_mismatch,
  geometry_mismatch,
  field_range,
  stream_exhausted,
  stream_noncanonical
};

inline std::string_view name_of(StageCode code) {
  constexpr auto names =
      std::to_array<std::string_view>({"model_mismatch", "geometry_mismatch", "field_range",
                                       "stream_exhausted", "stream_noncanonical"});
  return names.at(static_cast<std::size_t>(code));
}

// The standard's refusal is an answer like any other, so it is returned.
struct StageRefusal {
  StageCode code;
  std::int64_t at;  // the position of a symbol, or -1 for the parameters

  bool operator==(const StageRefusal&) const = default;
};

template <class Result>
using OrRefusal = std::variant<Result, StageRefusal>;

constexpr StageRefusal bad_parameters{StageCode::model_mismatch, -1};

constexpr Range any_int32{INT32_MIN, INT32_MAX};

// As wide as a vector may give them, since a value out of range has a refusal of its own.
using Integers = std::vector<Int128>;

// An operator whose result can be far larger than its input calls this with a number of elements
// before it allocates them. It throws if they are too many.
using CheckCount = std::function<void(UInt128)>;

}  // namespace wai::stage
