// Many roles can name one large file, and so ask for far more work than the set has bytes.
#pragma once

#include "certifier/lower/lower.hpp"

namespace wai::certifier {

// Each throws a Refusal past its limit, for a command that takes every role on its own.
void check_repeats_to_write(std::span<const Role> roles);
void check_repeats_to_analyse(std::span<const Role> roles);

}  // namespace wai::certifier
