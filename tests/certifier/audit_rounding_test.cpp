// The search for where two roundings differ, against trying every value.
#include <doctest/doctest.h>

#include "certifier/target/difference.hpp"
#include "tests/support/small_network.hpp"
#include "tests/support/target_rounding.hpp"

namespace wai::test {
namespace {

using audit::Difference;
using audit::Rounding;

struct Values {
  std::int64_t first;
  std::int64_t step;
  std::int64_t count;
};

enum class Found : std::uint8_t { nothing, difference, cap };

// No difference that a loop finds is ever passed over.
Found compare_with_loop(const audit::TwoRoundings& two, const Values& values, Difference kind) {
  const auto result = [&](Int128 quotient) {
    quotient += two.post_bias;
    return two.saturate ? std::clamp(quotient, two.saturate->lo.small(), two.saturate->hi.small())
                        : quotient;
  };
  const audit::Scale& used = two.shortened ? *two.shortened : two.scale;
  const audit::Math math;
  const auto found = first_difference(two, {values.first, values.step, values.count}, kind, math);
  for (std::int64_t i = 0; i < values.count; ++i) {
    const std::int64_t t = values.first + i * values.step;
    const Int128 product = t * two.scale.multiplier.small();
    const Int128 own = result(
        two.model == Rounding::twice
            ? round_by_name(round_by_name(product, two.scale.shift - two.second_shift, "half_up"),
                            two.second_shift, "half_away")
            : round_by_name(product, two.scale.shift, name_of(two.model)));
    const std::vector<Int128> others = quotients_by_name(
        t - two.lowered.small(), used.multiplier.small(), used.shift, name_of(two.target));
    const auto differs = [&](Int128 quotient) { return result(quotient) != own; };
    const bool differ = kind == Difference::certain ? std::ranges::all_of(others, differs)
                                                    : std::ranges::any_of(others, differs);
    if (!differ && found != bounds::Number(t)) continue;
    REQUIRE((found == bounds::Number(t)));
    REQUIRE(differ_at(two, t, kind, math) == differ);
    return differ ? Found::difference : Found::cap;
  }
  REQUIRE_FALSE(found.has_value());
  return Found::nothing;
}

TEST_CASE("audit: the first difference of two roundings is the one that a loop finds") {
  std::map<Found, std::uint64_t> found;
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
    const auto model = static_cast<Rounding>(lowers ? 0 : random.between(0, 2));
    const auto target = static_cast<Rounding>(wide && random.one_in(2) ? 5 : random.between(0, 7));
    audit::TwoRoundings two{
        {multiplier, shift}, model, target, lowers ? top / 2 / multiplier : 0, random.in({-3, 3})};
    const std::int64_t least = random.in({-20, 10});
    if (random.one_in(2)) two.saturate = bounds::Interval{least, least + random.in({0, 20})};
    const Values values{random.in({-200, 100}), random.pick({1, 1, 1, -1, 2, -6, 7, 0}),
                        random.in({1, 250})};
    ++found[compare_with_loop(two, values,
                              random.pick({Difference::possible, Difference::certain}))];
  }
  CHECK(found[Found::cap] == 0);
  CHECK(found[Found::difference] > count / 5);
  CHECK(found[Found::difference] < count * 4 / 5);
}

TEST_CASE("audit: so is the first that a shortened multiplier or a float32 makes") {
  std::map<Found, std::uint64_t> found;
  const std::uint64_t count = cases(3000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::uint32_t shift = random.between(24, 56);
    // Some lie just beside a round number, so that many products are nearly ties.
    const std::int64_t multiplier =
        random.pick({1, 1, 1, -1}) * (random.one_in(2)
                                          ? random.in({1 << 30, 2147483647})
                                          : (random.in({4, 7}) << 28) + random.in({-2, 2}));
    const auto model = static_cast<Rounding>(random.pick({0, 1, 1, 1, 2, 2}));
    audit::TwoRoundings two{{multiplier, shift}, model, Rounding::float32};
    if (random.one_in(2)) {
      const std::uint32_t dropped = random.between(1, 24);
      two.shortened = audit::Scale{round_by_name(multiplier, dropped, "half_up"), shift - dropped};
      two.target = random.one_in(2) ? model : static_cast<Rounding>(random.between(0, 7));
    }
    if (random.one_in(3))
      two.saturate = bounds::Interval{-random.in({0, 300}), random.in({0, 300})};
    const std::int64_t far = std::int64_t{1} << random.between(4, 28);
    const Values values{random.in({-far, far}), random.pick<std::int64_t>({1, 1, -1, 3, 1 << 12}),
                        random.in({1, 3000})};
    const Found one = compare_with_loop(two, values, Difference::possible);
    // Only a float32 may reach the cap.
    REQUIRE((one != Found::cap || two.target == Rounding::float32));
    ++found[one];
  }
  CHECK(found[Found::cap] <= count / 500);
  CHECK(found[Found::difference] > count / 5);
  CHECK(found[Found::difference] < count * 4 / 5);
}

TEST_CASE("audit: so is the first from a model that rounds twice, at any equal scale") {
  std::map<Found, std::uint64_t> found;
  const std::uint64_t count = cases(3000);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::uint32_t second = random.between(1, 7);
    const std::uint32_t first = random.pick({31U, 31U, 31U, 0U, 1U, 4U, 30U, 33U});
    const std::int64_t top = std::int64_t{1} << first;
    const std::int64_t multiplier =
        random.pick({1, 1, -1}) *
        (random.one_in(2) ? random.in({top / 2, top}) : top / 8 * random.in({4, 8}));
    audit::TwoRoundings two{{multiplier, first + second},
                            Rounding::twice,
                            static_cast<Rounding>(random.pick({0, 1, 2, 3, 3, 4, 5, 5, 5, 6, 7}))};
    two.second_shift = second;
    if (const std::uint32_t dropped = random.between(1, 26); dropped < first && random.one_in(3))
      two.shortened =
          audit::Scale{round_by_name(multiplier, dropped, "half_up"), first + second - dropped};
    if (two.target == Rounding::twice && two.target_scale().shift <= 31)
      two.target = Rounding::half_up;
    if (random.one_in(3)) two.saturate = bounds::Interval{-random.in({0, 9}), random.in({0, 9})};
    const Values values{random.in({-300, 200}), random.pick({1, 1, -1, 2, 7}), random.in({1, 300})};
    ++found[compare_with_loop(two, values,
                              random.pick({Difference::possible, Difference::certain}))];
  }
  CHECK(found[Found::cap] <= count / 500);
  CHECK(found[Found::difference] > count / 5);
  CHECK(found[Found::nothing] > count / 5);
}

TEST_CASE("audit: a difference among 2^62 values is found without visiting them") {
  const audit::Math math;
  const auto first_below = [&](const audit::TwoRoundings& two, Int128 end) {
    return first_difference(two, {0, 1, end}, Difference::possible, math);
  };
  // An odd multiplier ties only at odd multiples of 2^59, and 9 / 2 is the first that rounds down
  // to even.
  const audit::TwoRoundings even{{3, 60}, Rounding::half_even, Rounding::half_up};
  CHECK((first_below(even, Int128{1} << 62) == bounds::Number(Int128{3} << 59)));
  CHECK_FALSE(first_below(even, Int128{3} << 59).has_value());

  // Halving, but for t / 2^51. Every odd t is nearly a tie, and that share first reaches a half at
  // t = 2^50.
  audit::TwoRoundings cut{{(Int128{1} << 50) + 1, 51}, Rounding::half_up, Rounding::half_up};
  cut.shortened = audit::Scale{1, 1};
  CHECK((first_below(cut, Int128{1} << 62) == bounds::Number(Int128{1} << 50)));
  CHECK_FALSE(first_below(cut, Int128{1} << 50).has_value());

  // A float32 holds every integer up to 2^24.
  const audit::TwoRoundings plain{{1, 0}, Rounding::half_even, Rounding::float32};
  CHECK((first_below(plain, Int128{1} << 62) == bounds::Number((1 << 24) + 1)));
  // A float32 moves each of these by at most 2, and it is 3 from a tie. Doubling adds no error.
  const audit::TwoRoundings doubled{{2, 11}, Rounding::half_even, Rounding::float32};
  CHECK_FALSE(
      first_difference(doubled, {(1 << 25) + 509, 1024, 1 << 14}, Difference::possible, math)
          .has_value());
}

}  // namespace
}  // namespace wai::test
