// Every vector path against a loop that takes one weight at a time in 128 bits.
#include <doctest/doctest.h>

#include <random>

#include "bounds/weights.hpp"

namespace wai::test {
namespace {

using bounds::extremes;
using bounds::summarise;

using bounds::WeightSummary;
using whg1::IntArray;
using whg1::Width;

constexpr std::array every_width{Width::i8, Width::i16, Width::i32, Width::i64};

std::vector<Lanes> usable_lanes() {
  if (best_lanes() == Lanes::baseline) return {Lanes::baseline};
  return {Lanes::baseline, best_lanes()};
}

Range limits_of(Width width) {
  const std::int64_t most = INT64_MAX >> (64 - 8 * size_of(width));
  return {-most - 1, most};
}

// Weights that start at an odd address and end with their allocation, for AddressSanitizer to
// watch.
class StoredWeights {
 public:
  StoredWeights(Width width, std::size_t count, std::int64_t value)
      : width_(width), bytes_(1 + count * size_of(width)) {
    set(0, value);
    for (std::size_t done = size_of(width); done < bytes_.size() - 1; done *= 2) {
      std::memcpy(&bytes_[1 + done], &bytes_[1], std::min(done, bytes_.size() - 1 - done));
    }
  }

  void set(std::size_t index, std::int64_t value) {
    std::memcpy(&bytes_[1 + index * size_of(width_)], &value, size_of(width_));
  }

  void scramble(std::mt19937_64& random) {
    for (std::size_t i = 0; i < view().size(); ++i) set(i, static_cast<std::int64_t>(random()));
  }

  IntArray view() const { return {Bytes(bytes_).subspan(1), width_}; }

 private:
  Width width_;
  std::vector<std::uint8_t> bytes_;
};

void add_plainly(bounds::WeightSums& sums, std::int64_t weight) {
  (weight > 0 ? sums.positive : sums.negative) += weight;
}

WeightSummary plain_summary(const IntArray& weights) {
  WeightSummary summary{{}, {weights[0], weights[0]}};
  for (std::size_t i = 0; i < weights.size(); ++i) {
    add_plainly(summary.sums, weights[i]);
    summary.range = summary.range.joined({weights[i], weights[i]});
  }
  return summary;
}

bool every_path_gives(const IntArray& weights, const WeightSummary& expected) {
  return std::ranges::all_of(usable_lanes(), [&](Lanes lanes) {
    return summarise(weights, lanes) == expected && extremes(weights, lanes) == expected.range;
  });
}

void check_transposed(const whg1::ConvTranspose& op) {
  const std::size_t class_columns = std::min(op.columns.kernel, op.columns.stride);
  const std::size_t classes = std::min(op.rows.kernel, op.rows.stride) * class_columns;
  const std::size_t taps = std::size_t{op.rows.kernel} * op.columns.kernel;
  std::vector sums(op.out_channels, std::vector<bounds::WeightSums>(classes));
  std::vector ranges(op.out_channels, Range{INT64_MAX, INT64_MIN});
  for (std::size_t index = 0; index < op.weights.size(); ++index) {
    const std::int64_t weight = op.weights[index];
    const std::size_t channel = index / taps % op.out_channels;
    const std::size_t i = index % taps / op.columns.kernel;
    const std::size_t j = index % op.columns.kernel;
    add_plainly(sums[channel][i % op.rows.stride * class_columns + j % op.columns.stride], weight);
    ranges[channel] = ranges[channel].joined({weight, weight});
  }
  for (const Lanes lanes : usable_lanes()) {
    std::uint32_t matched = 0;
    const auto compare = [&](const bounds::TransposedSummary& summary) {
      if (summary.channel == matched && summary.classes == sums.at(matched) &&
          summary.range == ranges.at(matched)) {
        ++matched;
      }
    };
    summarise(op, compare, lanes);
    CHECK(matched == op.out_channels);
  }
}

TEST_CASE("lanes: random rows, of lengths around every vector and block") {
  std::mt19937_64 random(7);
  std::vector<std::size_t> lengths{8191, 8192, 8193, 8225, 32767, 32768, 32769};
  for (std::size_t length = 1; length <= 130; ++length) lengths.push_back(length);
  for (const Width width : every_width) {
    for (const std::size_t length : lengths) {
      StoredWeights weights(width, length, 0);
      weights.scramble(random);
      CHECK(every_path_gives(weights.view(), plain_summary(weights.view())));
    }
  }
}

TEST_CASE("lanes: an extreme is found in every position, among weights of one sign") {
  constexpr std::size_t length = 100;
  for (const Width width : every_width) {
    for (const std::int64_t extreme : {limits_of(width).lo, limits_of(width).hi}) {
      for (std::size_t position = 0; position < length; ++position) {
        StoredWeights weights(width, length, extreme / 2);
        weights.set(position, extreme);
        CHECK(every_path_gives(weights.view(), plain_summary(weights.view())));
      }
    }
  }
}

TEST_CASE("lanes: none overflows on a row of 2^24 extreme weights") {
  constexpr std::size_t length = (std::size_t{1} << 24U) + 3;
  for (const Width width : every_width) {
    for (const std::int64_t extreme : {limits_of(width).lo, limits_of(width).hi}) {
      WeightSummary expected{{}, {extreme, extreme}};
      (extreme > 0 ? expected.sums.positive : expected.sums.negative) = Int128{extreme} * length;
      CHECK(every_path_gives(StoredWeights(width, length, extreme).view(), expected));
    }
  }
}

TEST_CASE("lanes: conv_transpose, over random shapes and past a block of columns") {
  std::mt19937_64 random(8);
  const auto up_to = [&](std::uint32_t most) {
    return static_cast<std::uint32_t>(random() % most) + 1;
  };
  for (const Width width : every_width) {
    for (std::uint32_t inputs = 1; inputs <= 13; ++inputs) {
      whg1::ConvTranspose op{up_to(40), {up_to(5), up_to(6)}, {up_to(5), up_to(6)}};
      if (inputs == 5) op = {411, {1, 1}, {5, 2}};
      StoredWeights weights(
          width, std::size_t{inputs} * op.out_channels * op.rows.kernel * op.columns.kernel, 0);
      weights.scramble(random);
      op.weights = weights.view();
      check_transposed(op);
    }
  }
}

TEST_CASE("lanes: none overflows on a long column of extreme weights") {
  for (const Width width : every_width) {
    for (const std::int64_t extreme : {limits_of(width).lo, limits_of(width).hi}) {
      const StoredWeights weights(width, std::size_t{2} * 65543, extreme);
      check_transposed({.out_channels = 2, .weights = weights.view()});
    }
  }
}

}  // namespace
}  // namespace wai::test
