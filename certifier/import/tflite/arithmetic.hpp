// The reference kernels' arithmetic on single values. A float or a double is chosen with care
// wherever a scale is derived, since that decides a multiplier's last bits.
#pragma once

#include "certifier/import/elementwise.hpp"

namespace wai::tflite {

using importer::Scale;

// Each divides by 2^shift. A tie goes up, or away from zero.
std::int64_t shift_half_up(std::int64_t value, std::int64_t shift);
std::int64_t shift_half_away(std::int64_t value, std::int64_t shift);

// The nearest integer, with a tie away from zero, and held within 32 bits.
std::int64_t nearest_integer(double value);

// A multiplier of 31 bits, with whatever shift that takes.
Scale nearest_scale(double factor);
// The same as a kernel takes it: 0 if the factor is too small, and a Refusal if it is too large.
Scale scale_of(double factor);
// The same multiplier in 15 bits.
std::int64_t short_multiplier(const Scale& scale);

}  // namespace wai::tflite
