#include "report/chart.hpp"

#include <doctest/doctest.h>

namespace wai::test {
namespace {

TEST_CASE("a figure counts bits as its limit does") {
  using report::Figure;
  using enum Figure::Scale;
  const auto bits = [](Figure::Scale scale, int lo, int hi) {
    return Figure{.of = Figure::Other::tensor, .scale = scale}.bits_of({lo, hi}).value;
  };
  CHECK(bits(with_sign, 0, 255) == 9);
  CHECK(bits(without_sign, 0, 255) == 8);
  CHECK(bits(without_sign, 0, 1) == 1);
  CHECK(bits(without_sign, 0, 0) == 1);
  CHECK(bits(without_sign, -1, 255) == 9);
  CHECK(bits(window, -55, 200) == 8);
  CHECK(bits(window, -56, 200) == 9);
  CHECK(bits(window, 255, 256) == 9);
  CHECK(bits(offset, 255, 256) == 1);
}

}  // namespace
}  // namespace wai::test
