#include "bounds/weights.hpp"

#include <limits>
#include <numeric>

namespace wai::bounds {
namespace {

using whg1::IntArray;
using whg1::load_element;

// A lane is emptied after this many weights: 2^15 of 16 bits stay within 32, and so on upward.
constexpr std::size_t lane_capacity = std::size_t{1} << 15U;
// The columns of a conv_transpose whose lanes stay in the first-level cache together.
constexpr std::size_t column_block = 2048;

template <class Weight>
using Lane = std::conditional_t<sizeof(Weight) <= 2, std::int32_t,
                                std::conditional_t<sizeof(Weight) == 4, std::int64_t, Int128>>;

constexpr WeightSummary no_weights{
    {}, {std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min()}};

void merge(WeightSummary& into, Int128 positive, Int128 total, Range range) {
  into.sums.positive += positive;
  into.sums.negative += total - positive;
  into.range = into.range.joined(range);
}

template <class Weight>
void add_run(const IntArray& run, WeightSummary& summary) {
  const std::uint8_t* const data = run.bytes().data();
  const std::size_t count = run.size();
  Lane<Weight> positive = 0;
  Lane<Weight> total = 0;
  Weight least = std::numeric_limits<Weight>::max();
  Weight greatest = std::numeric_limits<Weight>::min();
  for (std::size_t i = 0; i < count; ++i) {
    const auto weight = load_element<Weight>(data, i);
    positive += weight > 0 ? weight : Weight{0};
    total += weight;
    least = weight < least ? weight : least;
    greatest = weight > greatest ? weight : greatest;
  }
  merge(summary, positive, total, {least, greatest});
}

// Bytes are summed in 16-bit lanes, of which a vector holds twice as many. Gives how many weights
// it took, and leaves the few that fill no vector.
std::size_t add_bytes(const IntArray& run, WeightSummary& summary) {
  constexpr std::size_t width = 32;
  constexpr std::size_t most = width * 256;  // 256 * -128 just fits
  const std::size_t count = run.size() - run.size() % width;
  for (std::size_t first = 0; first < count; first += most) {
    const Bytes block = run.bytes().subspan(first, std::min(most, count - first));
    std::array<std::int16_t, width> positive{};
    std::array<std::int16_t, width> total{};
    std::array<std::int8_t, width> least{};
    std::memcpy(least.data(), block.data(), width);
    std::array<std::int8_t, width> greatest = least;
    for (std::size_t start = 0; start < block.size(); start += width) {
      for (std::size_t i = 0; i < width; ++i) {
        const auto weight = load_element<std::int8_t>(block.data(), start + i);
        positive[i] = static_cast<std::int16_t>(positive[i] + std::max(weight, std::int8_t{0}));
        total[i] = static_cast<std::int16_t>(total[i] + weight);
        least[i] = std::min(least[i], weight);
        greatest[i] = std::max(greatest[i], weight);
      }
    }
    merge(summary, std::accumulate(positive.begin(), positive.end(), 0),
          std::accumulate(total.begin(), total.end(), 0),
          {std::ranges::min(least), std::ranges::max(greatest)});
  }
  return count;
}

// Several rows at a time, so that the lanes are loaded and stored less often.
template <std::size_t Rows, class Weight>
void add_rows(const std::uint8_t* __restrict first_row, std::size_t row_length, std::size_t count,
              Lane<Weight>* __restrict positive, Lane<Weight>* __restrict total,
              Weight* __restrict least, Weight* __restrict greatest) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t row = 0; row < Rows; ++row) {
      const auto weight = load_element<Weight>(first_row, row * row_length + i);
      positive[i] += weight > 0 ? weight : Weight{0};
      total[i] += weight;
      least[i] = weight < least[i] ? weight : least[i];
      greatest[i] = weight > greatest[i] ? weight : greatest[i];
    }
  }
}

// Summarises `count` columns, from `first` on, of a matrix whose rows have `row_length` elements.
template <class Weight>
std::vector<WeightSummary> summarise_columns(const IntArray& matrix, std::size_t row_length,
                                             std::size_t first, std::size_t count, Lanes lanes) {
  std::vector<WeightSummary> columns(count, no_weights);
  const std::size_t rows = matrix.size() / row_length;
  for (std::size_t first_row = 0; first_row < rows; first_row += lane_capacity) {
    std::vector<Lane<Weight>> positive(count);
    std::vector<Lane<Weight>> total(count);
    std::vector<Weight> least(count, std::numeric_limits<Weight>::max());
    std::vector<Weight> greatest(count, std::numeric_limits<Weight>::min());
    run_with(lanes, [&] {
      const std::size_t end = std::min(rows, first_row + lane_capacity);
      std::size_t row = first_row;
      const auto add_groups_of = [&]<std::size_t Rows>() {
        for (; row + Rows <= end; row += Rows) {
          add_rows<Rows>(matrix.bytes().data() + (row * row_length + first) * sizeof(Weight),
                         row_length, count, positive.data(), total.data(), least.data(),
                         greatest.data());
        }
      };
      add_groups_of.template operator()<4>();
      add_groups_of.template operator()<1>();
    });
    for (std::size_t i = 0; i < count; ++i) {
      merge(columns[i], positive[i], total[i], {least[i], greatest[i]});
    }
  }
  return columns;
}

// Takes a conv_transpose's columns, one for each (output channel, i, j), in storage order.
class ClassFolder {
 public:
  ClassFolder(const whg1::ConvTranspose& op,
              const std::function<void(const TransposedSummary&)>& use)
      : op_(op), use_(use), class_columns_(std::min(op.columns.stride, op.columns.kernel)) {
    summary_.classes.resize(std::min(op.rows.stride, op.rows.kernel) * class_columns_);
    summary_.range = no_weights.range;
  }

  void add(const WeightSummary& column) {
    WeightSums& sums =
        summary_.classes[i_ % op_.rows.stride * class_columns_ + j_ % op_.columns.stride];
    sums.positive += column.sums.positive;
    sums.negative += column.sums.negative;
    summary_.range = summary_.range.joined(column.range);

    if (++j_ < op_.columns.kernel) return;
    j_ = 0;
    if (++i_ < op_.rows.kernel) return;
    i_ = 0;
    use_(summary_);
    ++summary_.channel;
    std::ranges::fill(summary_.classes, WeightSums{});
    summary_.range = no_weights.range;
  }

 private:
  const whg1::ConvTranspose& op_;
  const std::function<void(const TransposedSummary&)>& use_;
  std::size_t class_columns_;
  TransposedSummary summary_;
  std::uint32_t i_ = 0;
  std::uint32_t j_ = 0;
};

}  // namespace

WeightSummary summarise(const IntArray& weights, Lanes lanes) {
  WeightSummary summary = no_weights;
  std::size_t first = 0;
  if (weights.width() == whg1::Width::i8) {
    run_with(lanes, [&] { first = add_bytes(weights, summary); });
  }
  for (; first < weights.size(); first += lane_capacity) {
    const IntArray run = weights.slice(first, std::min(lane_capacity, weights.size() - first));
    whg1::with_type(run.width(), [&]<class Weight>(Weight) {
      run_with(lanes, [&] { add_run<Weight>(run, summary); });
    });
  }
  return summary;
}

Range extremes(const IntArray& values, Lanes lanes) {
  Range range;
  whg1::with_type(values.width(), [&]<class Value>(Value) {
    run_with(lanes, [&] {
      const std::uint8_t* const data = values.bytes().data();
      Value least = std::numeric_limits<Value>::max();
      Value greatest = std::numeric_limits<Value>::min();
      for (std::size_t i = 0; i < values.size(); ++i) {
        const auto value = load_element<Value>(data, i);
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
      }
      range = {least, greatest};
    });
  });
  return range;
}

void summarise(const whg1::ConvTranspose& op,
               const std::function<void(const TransposedSummary&)>& use, Lanes lanes) {
  const std::size_t row_length = std::size_t{op.out_channels} * op.rows.kernel * op.columns.kernel;
  ClassFolder folder(op, use);
  for (std::size_t first = 0; first < row_length; first += column_block) {
    const std::size_t count = std::min(column_block, row_length - first);
    const auto columns = whg1::with_type(op.weights.width(), [&]<class Weight>(Weight) {
      return summarise_columns<Weight>(op.weights, row_length, first, count, lanes);
    });
    for (const WeightSummary& column : columns) folder.add(column);
  }
}

std::optional<WeightSums> sum_shifted_products(const IntArray& weights, Int128 factor,
                                               std::uint32_t shift) {
  WeightSums sums;
  if (factor == 0) return sums;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::int64_t weight = weights[i];
    Int128& sum = weight > 0 ? sums.positive : sums.negative;
    Int128 product = 0;
    if (__builtin_mul_overflow(Int128{weight}, factor, &product) ||
        __builtin_add_overflow(sum, product >> shift, &sum)) {
      return std::nullopt;
    }
  }
  return sums;
}

}  // namespace wai::bounds
