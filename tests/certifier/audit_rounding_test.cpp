// The search for where two roundings differ, against trying every value.
#include <doctest/doctest.h>

#include "certifier/target/rounding.hpp"
#include "tests/support/small_network.hpp"
#include "tests/support/target_rounding.hpp"

namespace wai::test {
namespace {

using audit::Rounding;

TEST_CASE("audit: the first difference of two roundings is the one that a loop finds") {
  std::uint64_t differing = 0;
  const std::uint64_t count = cases(4000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const bool wide = random.one_in(2);
    const std::uint32_t shift = wide ? random.between(29, 40) : random.between(0, 9);
    const bool lowers = shift > 3 && random.one_in(4);
    const std::int64_t top = std::int64_t{1} << shift;
    const std::int64_t multiplier = lowers ? random.pick({1, -1}) * (top >> random.between(1, 4))
                                           : random.in({-top / 4 - 3, top / 4 + 3})
                                                 << random.pick({0, 0, 1, 3});
    const std::int64_t lowered = lowers ? top / 2 / multiplier : 0;
    const auto model = static_cast<Rounding>(lowers ? 0 : random.between(0, 2));
    const auto target = static_cast<Rounding>(wide && random.one_in(2) ? 5 : random.between(0, 5));
    const std::int64_t post = random.in({-3, 3});
    const std::int64_t least = random.in({-20, 10});
    const Range policy = random.one_in(2) ? Range{least, least + random.in({0, 20})}
                                          : Range{-1'000'000'000, 1'000'000'000};
    audit::TwoRoundings two{multiplier, shift, model, target, lowered, post};
    if (policy.hi < 100) two.saturate = bounds::Interval::of(policy);

    const std::int64_t first = random.in({-200, 100});
    const std::int64_t step = random.pick({1, 1, 1, -1, 2, -6, 7});
    const std::int64_t values = random.in({1, 250});
    const auto result = [&](std::int64_t t, Rounding rounding) {
      return std::clamp<Int128>(
          round_by_name(Int128{t} * multiplier, shift, name_of(rounding)) + post, policy.lo,
          policy.hi);
    };
    std::optional<bounds::Number> expected;
    for (std::int64_t t = first; t != first + step * values && !expected; t += step) {
      if (result(t, model) != result(t - lowered, target)) expected = t;
    }
    const audit::Math math;
    REQUIRE((two.first_difference({first, step, values}, math) == expected));
    REQUIRE(two.differ_at(expected.value_or(first), math) == expected.has_value());
    differing += expected ? 1 : 0;
  }
  CHECK(differing > count / 5);
  CHECK(differing < count * 4 / 5);
}

TEST_CASE("audit: a difference among 2^62 values is found without visiting them") {
  // An odd multiplier ties only at odd multiples of 2^59, and 9 / 2 is the first that rounds down
  // to even.
  const audit::TwoRoundings two{3, 60, Rounding::half_even, Rounding::half_up};
  const audit::Math math;
  CHECK((two.first_difference({0, 1, Int128{1} << 62}, math) == bounds::Number(Int128{3} << 59)));
  CHECK_FALSE(two.first_difference({0, 1, Int128{3} << 59}, math).has_value());
}

}  // namespace
}  // namespace wai::test
