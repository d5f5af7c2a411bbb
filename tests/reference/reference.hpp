#pragma once

#include <doctest/doctest.h>

#include "tests/support/files.hpp"

namespace wai::test {

inline bool reference_missing() { return !exists(shared("corpus")); }

}  // namespace wai::test

// A test case that is skipped in a clone with no ../shared.
#define REFERENCE_CASE(name) TEST_CASE(name* doctest::skip(::wai::test::reference_missing()))
