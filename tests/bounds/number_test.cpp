// The saturating number and intervals, against unbounded integers.
#include <boost/multiprecision/cpp_int.hpp>
#include <doctest/doctest.h>

#include "bounds/interval.hpp"
#include "whg1/refusal.hpp"

namespace wai::test {
namespace {

using namespace bounds;
using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;

const Big most = Big(1) << 255;

// Within 1 of each power of two at which the representation or the arithmetic changes.
std::vector<Big> edges() {
  std::vector<Big> all;
  for (const unsigned exponent : {0U, 2U, 63U, 64U, 126U, 127U, 128U, 192U, 254U, 255U}) {
    for (const int step : {-1, 0, 1}) {
      const Big value = (Big(1) << exponent) + step;
      if (value <= most) all.insert(all.end(), {value, -value});
    }
  }
  return all;
}

Number number(const Big& value) { return Number::parse(value.str()).value(); }
Big floor_div(const Big& a, const Big& b) { return a % b < 0 ? a / b - 1 : a / b; }

template <class Operation>
void check_saturating(const Big& exact, const Operation& operation) {
  bool saturated = false;
  const Number actual = operation(Arithmetic(saturated));
  REQUIRE(actual.decimal() == std::clamp(exact, -most, most).str());
  REQUIRE(saturated == (abs(exact) > most));
}

}  // namespace

TEST_CASE("sums, differences, products, quotients and order are exact up to 2^255") {
  std::vector<std::pair<Big, Number>> values;
  for (const Big& value : edges()) values.emplace_back(value, number(value));
  for (const auto& [a, x] : values) {
    for (const auto& [b, y] : values) {
      INFO(a.str(), " and ", b.str());
      check_saturating(a + b, [&](Arithmetic math) { return math.add(x, y); });
      check_saturating(a - b, [&](Arithmetic math) { return math.subtract(x, y); });
      check_saturating(a * b, [&](Arithmetic math) { return math.multiply(x, y); });
      if (b > 0) REQUIRE(Arithmetic::divide(x, y).decimal() == floor_div(a, b).str());
      REQUIRE(((x < y) == (a < b) && (x == y) == (a == b)));
    }
  }
}

TEST_CASE("shifts round toward minus infinity, also where Boost 1.74 gives the wrong sign") {
  for (const Big& a : edges()) {
    for (const std::uint32_t shift : {0U, 1U, 63U, 64U, 127U, 128U, 159U, 255U, 256U}) {
      CHECK(Arithmetic::shift_down(number(a), shift).decimal() ==
            floor_div(a, Big(1) << shift).str());
    }
  }
}

TEST_CASE("each number knows its width, its root, its negative and whether it is small") {
  for (const Big& a : edges()) {
    INFO(a.str());
    std::uint32_t bits = 1;
    while (a < -(Big(1) << (bits - 1)) || a >= Big(1) << (bits - 1)) ++bits;
    const Number x = number(a);
    CHECK(x.bits().value == bits);
    CHECK(x.is_small() == (bits <= 128));
    CHECK((-x).decimal() == (-a).str());
    CHECK(isqrt(abs(x)).decimal() == sqrt(abs(a)).str());
  }
  for (Int128 n = 0; n < 1100; ++n) {
    const Int128 root = isqrt(n).small();
    REQUIRE((root * root <= n && n < (root + 1) * (root + 1)));
  }
  for (std::uint32_t exponent = 0; exponent <= 255; ++exponent) {
    REQUIRE(Number::power_of_two(exponent).decimal() == (Big(1) << exponent).str());
  }
}

TEST_CASE("only canonical decimal text within 2^255 is a number") {
  for (const std::string& text :
       std::vector<std::string>{"", "-", "-0", "00", "010", "+1", "1 ", "1e3", "--1",
                                (most + 1).str(), (-most - 1).str(), (most * 10).str()}) {
    CHECK_MESSAGE(!Number::parse(text), text);
  }
  CHECK((Number::parse("0") == Number(0)));
  CHECK((Number::parse("-1234567890") == Number(-1234567890)));
}

TEST_CASE("a call outside a number's domain is a bug, never a wrong value") {
  CHECK_THROWS_AS(Number::power_of_two(256), Bug);
  CHECK_THROWS_AS(Number::power_of_two(127).small(), Bug);
  CHECK_THROWS_AS(isqrt(Number(-1)), Bug);
  CHECK_THROWS_AS(Arithmetic::divide(1, 0), Bug);
  CHECK_THROWS_AS(Hull().interval(), Bug);
}

TEST_CASE("intervals") {
  CHECK(to_text(Interval::of_width({1})) == "[-1, 0]");
  CHECK(to_text(Interval::of_width({32})) == "[-2147483648, 2147483647]");
  CHECK(Interval{0, 255}.bits().value == 9);
  CHECK(Interval{-129, 0}.bits().value == 9);
  const Interval x{-2, 3};
  for (int lo = -4; lo <= 5; ++lo) {
    CHECK(x.holds(Number(lo)) == (lo >= -2 && lo <= 3));
    for (int hi = lo; hi <= 5; ++hi) {
      CHECK(x.holds(Interval{lo, hi}) == (lo >= -2 && hi <= 3));
      CHECK(intersection(x, {lo, hi}).has_value() == (hi >= -2 && lo <= 3));
    }
  }
}

TEST_CASE("an interval holds both of its ends") {
  const bounds::Interval x{1, 3};
  for (const int value : {0, 1, 3, 4})
    CHECK(x.holds(bounds::Number(value)) == (value == 1 || value == 3));
}

}  // namespace wai::test
