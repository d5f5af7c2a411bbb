#include <limits>

#include "whg1/eval/families.hpp"
#include "whg1/eval/taps.hpp"

namespace wai::whg1 {
namespace {

Exact requantised_sum(const Sum& sum, SumKeys keys, const Requant& requant, std::uint32_t channel,
                      const NodeRun& run) {
  const Witnessed show = run.channel(channel);
  const Requant::Channel rq = requant.channel(channel);
  sum.show_terms(keys.term, show);
  return requantised(sum.finish(keys.acc, show, rq.pre_bias), rq, show);
}

// A Sum in machine words, for when no partial sum can leave them. It is only faster.
class WordSum {
 public:
  void add(std::int64_t term) {
    least_term_ = std::min(least_term_, term);
    greatest_term_ = std::max(greatest_term_, term);
    total_ += term;
    positive_ += std::max<std::int64_t>(term, 0);
  }

  Sum widened() const { return {least_term_, greatest_term_, total_ - positive_, positive_}; }

 private:
  std::int64_t least_term_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest_term_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t total_ = 0;
  std::int64_t positive_ = 0;
};

// From the input's real elements, and the most that weights of their width could be.
bool sums_fit_words(const IntArray& weights, std::uint32_t out_channels, const Tensor& input) {
  const auto [lo, hi] = std::ranges::minmax(input.data);
  const Int128 most_term = std::max(-Int128{lo}, Int128{hi}) << (8 * size_of(weights.width()) - 1);
  return most_term <= std::numeric_limits<std::int64_t>::max() / (weights.size() / out_channels);
}

// So that the elements of one sum lie together; planes a power of two apart defeat the cache.
std::vector<std::int64_t> channels_last(const Tensor& input) {
  std::vector<std::int64_t> elements;
  elements.reserve(input.data.size());
  for (std::size_t place = 0; place < input.plane(); ++place) {
    for (std::size_t c = 0; c < input.channels; ++c) {
      elements.push_back(input.data[c * input.plane() + place]);
    }
  }
  return elements;
}

Tensor convolve(const Convolution auto& op, SumKeys keys, const NodeRun& run) {
  const Tensor& input = run.x();
  const std::vector<std::int64_t> elements = channels_last(input);
  const bool fits_words = sums_fit_words(op.weights, op.out_channels, input);
  return run.generate([&](std::uint32_t channel, std::uint32_t y, std::uint32_t x) {
    const auto each_tap = [&](const auto& visit) {
      for_each_tap(op, input.channels, input.size, channel, y, x, visit, Order::channels_last);
    };
    Sum sum;
    if (fits_words) {
      sum = with_type(
          op.weights.width(), [&]<class Weight>(Weight) __attribute__((flatten)) {
            const std::uint8_t* weights = op.weights.bytes().data();
            WordSum words;
            each_tap([&](std::size_t weight, std::size_t element) {
              words.add(load_element<Weight>(weights, weight) * elements[element]);
            });
            return words.widened();
          });
    } else {
      each_tap([&](std::size_t weight, std::size_t element) {
        sum.add(Exact(op.weights[weight]) * elements[element]);
      });
    }
    return requantised_sum(sum, keys, op.requant, channel, run);
  });
}

}  // namespace

Tensor compute(const Conv& op, const NodeRun& run) { return convolve(op, conv_keys, run); }

Tensor compute(const ConvTranspose& op, const NodeRun& run) {
  return convolve(op, conv_transpose_keys, run);
}

Tensor compute(const Gram& op, const NodeRun& run) {
  const std::uint32_t depth = run.out_channels / op.groups;
  const std::size_t plane = run.x().plane();
  return run.generate([&](std::uint32_t channel, std::uint32_t /*y*/, std::uint32_t j) {
    const std::size_t partner = channel / depth * depth + j;
    Sum sum;
    for (std::size_t at = 0; at < plane; ++at) {
      sum.add(Exact(run.x().data[channel * plane + at]) * run.y().data[partner * plane + at]);
    }
    return requantised_sum(sum, gram_keys, op.requant, channel, run);
  });
}

Tensor compute(const Apply& op, const NodeRun& run) {
  const std::uint32_t depth = run.out_channels / op.groups;
  return run.generate([&](std::uint32_t channel, std::uint32_t y, std::uint32_t x) {
    const std::uint32_t first = channel / depth * depth;
    Sum sum;
    for (std::uint32_t j = 0; j < depth; ++j) {
      sum.add(Exact(element_at(run.x(), channel, 0, j)) * element_at(run.y(), first + j, y, x));
    }
    return requantised_sum(sum, apply_keys, op.requant, channel, run);
  });
}

}  // namespace wai::whg1
