// What an operator can see and do while it is computed.
#pragma once

#include "whg1/eval/decoder.hpp"
#include "whg1/eval/exact.hpp"

namespace wai::whg1 {

// Shows named intermediates to the observer, for one output channel.
class Witnessed {
 public:
  Witnessed(Observer& observer, std::uint32_t channel) : observer_(&observer), channel_(channel) {}

  Exact operator()(Key key, Exact value) const {
    observer_->intermediate(key, channel_, value.value());
    return value;
  }

 private:
  Observer* observer_;
  std::uint32_t channel_;
};

// A sum that keeps its signs apart. Whatever the order, and with or without the bias, every partial
// sum lies between the two parts, and some order reaches each.
class Sum {
 public:
  Sum() = default;
  Sum(Exact least_term, Exact greatest_term, Exact negative, Exact positive)
      : least_term_(least_term),
        greatest_term_(greatest_term),
        negative_(negative),
        positive_(positive) {}

  void add(Exact term) {
    least_term_ = std::min(least_term_, term);
    greatest_term_ = std::max(greatest_term_, term);
    negative_ = negative_ + std::min(term, Exact(0));
    positive_ = positive_ + std::max(term, Exact(0));
  }

  void show_terms(Key key, const Witnessed& show) const {
    if (least_term_ > greatest_term_) return;
    show(key, least_term_);
    show(key, greatest_term_);
  }

  // The sum of the terms and the bias.
  Exact finish(Key key, const Witnessed& show, Exact bias = 0) const {
    const Exact least = show(key, negative_ + std::min(bias, Exact(0)));
    return least + show(key, positive_ + std::max(bias, Exact(0)));
  }

 private:
  static constexpr auto most = static_cast<Int128>(~UInt128{0} >> 1U);

  Exact least_term_ = most;
  Exact greatest_term_ = -most - 1;
  Exact negative_;
  Exact positive_;
};

inline std::size_t index_in(const Tensor& tensor, std::size_t c, std::size_t y, std::size_t x) {
  return (c * tensor.size.height + y) * tensor.size.width + x;
}

inline std::int64_t element_at(const Tensor& tensor, std::size_t c, std::size_t y, std::size_t x) {
  return tensor.data[index_in(tensor, c, y, x)];
}

struct NodeRun {
  std::span<const Tensor* const> inputs;
  const ScalarValues& scalars;
  Observer& observer;
  std::uint32_t out_channels;
  Size out_size;

  const Tensor& x() const { return *inputs[0]; }
  const Tensor& y() const { return *inputs[1]; }
  Witnessed channel(std::uint32_t index) const { return {observer, index}; }

  // An output of zeros.
  Tensor blank() const {
    Tensor out{out_channels, out_size};
    out.data.resize(out_channels * out.plane());
    return out;
  }

  // The output whose element [c][y][x] is element(c, y, x).
  template <class Element>
  Tensor generate(const Element& element) const {
    Tensor out = blank();
    std::size_t next = 0;
    for (std::uint32_t c = 0; c < out_channels; ++c) {
      for (std::uint32_t row = 0; row < out_size.height; ++row) {
        for (std::uint32_t column = 0; column < out_size.width; ++column) {
          out.data[next++] = Exact(element(c, row, column)).element();
        }
      }
    }
    return out;
  }

  // The output whose element is element(the first input's element there, its channel).
  template <class Element>
  Tensor map(const Element& element) const {
    return generate([&](std::uint32_t c, std::uint32_t row, std::uint32_t column) {
      return element(Exact(element_at(x(), c, row, column)), c);
    });
  }
};

}  // namespace wai::whg1
