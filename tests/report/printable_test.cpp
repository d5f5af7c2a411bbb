#include "report/printable.hpp"

#include <doctest/doctest.h>

namespace wai::test {
namespace {

TEST_CASE("a text is shortened between characters") {
  CHECK(report::shortened("abc", 3) == "abc");
  CHECK(report::shortened("abcd", 3) == "abc…");
  CHECK(report::shortened("a€b", 3) == "a…");
  CHECK(report::shortened("a€b", 4) == "a€…");
  CHECK(report::shortened("\x80\x80\x80\x80", 3) == "…");
}

}  // namespace
}  // namespace wai::test
