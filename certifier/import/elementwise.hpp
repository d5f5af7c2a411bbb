// Requantising, and the other arithmetic on single elements.
#pragma once

#include "certifier/import/builder.hpp"

namespace wai::importer {

// It scales by multiplier / 2^shift.
struct Scale {
  std::int64_t multiplier = 1;
  std::int64_t shift = 0;
};

// What an operator's last step makes of a requantised value.
struct Output {
  Range type;
  std::int64_t zero_point = 0;
  Range limits;  // on the stored integer

  Range limits_less_zero_point() const { return {limits.lo - zero_point, limits.hi - zero_point}; }
  std::int64_t stored(std::int64_t value) const {
    return std::clamp(value + zero_point, limits.lo, limits.hi);
  }
};

// One scale, or one for each channel.
whg1::Requant requant_of(Builder& graph, std::span<const Scale> scales, whg1::Rounding rounding);

// Both round twice. The first shifts x to the left before that, and the second gives the
// operator's result, less its zero point.
TensorId rescale_operand(Builder& graph, TensorId x, std::uint32_t left_shift, Scale scale);
TensorId rescale(Builder& graph, TensorId x, Scale scale, const Output& y);

// The operator's result. `compute` gives each part's last node, which is then held to the limits.
Value map(Builder& graph, Value x, const Output& y,
          const std::function<TensorId(TensorId)>& compute);

// For stored integers of 8 bits. `result` is given one, and gives a value before `y` is applied.
Value look_up(Builder& graph, const Value& x, const Output& y,
              const std::function<std::int64_t(std::int64_t)>& result);

}  // namespace wai::importer
