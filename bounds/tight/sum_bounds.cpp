#include "bounds/tight/sum_bounds.hpp"

#include "bounds/weights.hpp"

namespace wai::bounds {
namespace {

// For values that are known not to overflow.
struct WordArithmetic {
  static std::int64_t add(std::int64_t a, std::int64_t b) { return a + b; }
  static std::int64_t multiply(std::int64_t a, std::int64_t b) { return a * b; }
};

template <class Ends>
auto arithmetic_for(const Arithmetic& wide) {
  if constexpr (std::same_as<Ends, Range>) {
    return WordArithmetic();
  } else {
    return wide;
  }
}

template <class Ends>
struct AllTerms {
  using Value = decltype(Ends::lo);

  void add(const Ends& next, const auto& math) {
    term = is_empty ? next : Ends{std::min(term.lo, next.lo), std::max(term.hi, next.hi)};
    is_empty = false;
    partial = {math.add(partial.lo, std::min<Value>(next.lo, 0)),
               math.add(partial.hi, std::max<Value>(next.hi, 0))};
    finished = {math.add(finished.lo, next.lo), math.add(finished.hi, next.hi)};
  }

  bool is_empty = true;
  Ends term{};
  Ends partial{};
  Ends finished{};
};

template <class Ends>
struct FewTerms {
  using Value = decltype(Ends::lo);

  void add(const Ends& next, const auto& /*math*/) {
    keep_if_great(highs, next.hi);
    keep_if_great(lows, -next.lo);
  }

  // The heap has the `count` greatest positive values, the least of them first.
  void keep_if_great(std::vector<Value>& heap, const Value& value) const {
    if (value <= (heap.size() < count ? Value{0} : heap.front())) return;
    heap.push_back(value);
    std::ranges::push_heap(heap, std::greater<>());
    if (heap.size() <= count) return;
    std::ranges::pop_heap(heap, std::greater<>());
    heap.pop_back();
  }

  std::size_t count = 1;
  std::vector<Value> highs{};
  std::vector<Value> lows{};
};

}  // namespace

ChannelSums::ChannelSums(const Kernel& kernel, std::span<const Interval> inputs,
                         const Number& offset, const IntervalArithmetic& math)
    : kernel_(kernel), math_(math) {
  Activations<Interval> wide;
  Number most_input = 1;
  for (const Interval& input : inputs) {
    wide.real.push_back(math.offset(input, offset));
    wide.or_padding.push_back(hull(wide.real.back(), Interval::point(offset)));
    most_input = max(most_input, wide.or_padding.back().magnitude());
  }
  const Number most_weight = max(Interval::of(extremes(kernel.weights)).magnitude(), 1);
  const Number terms = Int128{kernel.depth} * kernel.taps();
  if (most_input.bits() > Bits{64} ||
      math.multiply(math.multiply(most_input, most_weight), terms) > any_int64.hi) {
    activations_ = std::move(wide);
    return;
  }
  auto& words = activations_.emplace<Activations<Range>>();
  std::ranges::transform(wide.real, std::back_inserter(words.real), range_of);
  std::ranges::transform(wide.or_padding, std::back_inserter(words.or_padding), range_of);
}

// Adds each weight's term to the sum of its tap's class. A tap that can miss may read the padding.
template <class Sum, class Ends>
std::vector<Sum> ChannelSums::by_class(const Activations<Ends>& x, std::uint32_t channel,
                                       Reach reach, const Sum& empty) const {
  const Kernel& kernel = kernel_;
  const auto math = arithmetic_for<Ends>(math_);
  const std::uint32_t class_rows = kernel.classes(kernel.rows);
  const std::uint32_t class_columns = kernel.classes(kernel.columns);
  const std::uint32_t first_input = kernel.first_input(channel);
  const std::uint8_t* const weights = kernel.plane(channel, 0).bytes().data();
  const std::size_t step = kernel.taps() * (kernel.transposed ? kernel.out_channels : 1);
  std::vector<Sum> sums(kernel.classes(), empty);
  for (std::uint32_t i = 0; i < kernel.rows.kernel; ++i) {
    const bool row_misses = reach == Reach::anywhere || kernel.can_miss(kernel.rows, i);
    for (std::uint32_t j = 0; j < kernel.columns.kernel; ++j) {
      const bool misses = row_misses || kernel.can_miss(kernel.columns, j);
      Sum& of_class = sums[std::size_t{i % class_rows} * class_columns + j % class_columns];
      with_type(kernel.weights.width(), [&]<class Weight>(Weight) {
        Sum sum = std::move(of_class);  // which can then stay in registers
        std::size_t index = std::size_t{i} * kernel.columns.kernel + j;
        for (const Ends& input :
             std::span(misses ? x.or_padding : x.real).subspan(first_input, kernel.depth)) {
          const auto weight = std::int64_t{whg1::load_element<Weight>(weights, index)};
          const auto one = math.multiply(weight, input.lo);
          const auto other = math.multiply(weight, input.hi);
          sum.add({std::min(one, other), std::max(one, other)}, math);
          index += step;
        }
        of_class = std::move(sum);
      });
    }
  }
  return sums;
}

SumBounds ChannelSums::of_all_terms(std::uint32_t channel, Reach reach) const {
  const auto bound = [&]<class Ends>(const Activations<Ends>& x) {
    Hull terms;
    Hull partial;
    Hull finished;
    if (kernel_.has_empty_class()) finished.add({});
    for (const AllTerms<Ends>& sum : by_class(x, channel, reach, AllTerms<Ends>())) {
      terms.add({sum.term.lo, sum.term.hi});
      partial.add({sum.partial.lo, sum.partial.hi});
      finished.add({sum.finished.lo, sum.finished.hi});
    }
    return SumBounds{terms.interval(), partial.interval(), finished.interval()};
  };
  return std::visit(bound, activations_);
}

Interval ChannelSums::of_few_terms(std::uint32_t channel, std::size_t count) const {
  const auto total = [&](const auto& values) {
    Number sum;
    for (const auto& value : values) sum = math_.add(sum, value);
    return sum;
  };
  const auto bound = [&]<class Ends>(const Activations<Ends>& x) {
    Interval sums;
    for (const FewTerms<Ends>& few : by_class(x, channel, Reach::inside, FewTerms<Ends>{count}))
      sums = hull(sums, {-total(few.lows), total(few.highs)});
    return sums;
  };
  return std::visit(bound, activations_);
}

}  // namespace wai::bounds
