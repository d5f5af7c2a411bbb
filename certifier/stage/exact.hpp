#pragma once

#include "bounds/number.hpp"

namespace wai::stage {

// The arithmetic of bounds/, which is exact here: it saturates past 2^255, and a stage operator
// goes no further than a product of two 128-bit values plus a third.
inline bounds::Arithmetic exact() {
  thread_local bool never_set = false;
  return bounds::Arithmetic(never_set);
}

}  // namespace wai::stage
