#include "bounds/tight/through_kernel.hpp"

#include "bounds/weights.hpp"

namespace wai::bounds {
namespace {

UInt128 magnitude(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return std::min(bits, 0 - bits);
}

Span positions_read(const Kernel& kernel, const whg1::Axis& axis, Span outputs) {
  Span inputs;
  for (std::int64_t position = outputs.first; position <= outputs.last; ++position) {
    kernel.for_each_tap(axis, position,
                        [&](std::int64_t /*tap*/, std::int64_t input) { inputs.include(input); });
  }
  return inputs;
}

// From the plan's size rules: an output position that exists says this much of the input's borders.
Span sure_input(const Kernel& kernel, const whg1::Axis& axis, Span sure) {
  const std::int64_t stride = axis.stride;
  const std::int64_t overhang = std::int64_t{axis.kernel} - 2 * std::int64_t{axis.pad};
  if (kernel.transposed) {
    return {floor_div(sure.first, stride),
            -floor_div(overhang + axis.output_pad - 1 - sure.last, stride)};
  }
  return {Form::narrowed(Int128{sure.first} * stride),
          Form::narrowed(Int128{sure.last} * stride + overhang - 1)};
}

// The taps of one output position: each one's place in the kernel, and in the form on the input.
std::vector<std::pair<std::size_t, std::size_t>> taps_at(const Kernel& kernel, std::int64_t out_y,
                                                         std::int64_t out_x, const Form& on_input) {
  std::vector<std::pair<std::size_t, std::size_t>> taps;
  taps.reserve(kernel.taps() / kernel.classes() * 2);
  kernel.for_each_tap(kernel.rows, out_y, [&](std::int64_t i, std::int64_t y) {
    kernel.for_each_tap(kernel.columns, out_x, [&](std::int64_t j, std::int64_t x) {
      taps.emplace_back(i * kernel.columns.kernel + j, on_input.index_of({0, y, x}));
    });
  });
  return taps;
}

// The compiler sees that a factor has 32 bits only if it is read from memory.
template <class Weight, class Sum, class Factor>
void add_multiple(Sum* __restrict sums, const Factor& factor,
                  const std::uint8_t* __restrict weights, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    sums[i] += Sum{factor} * whg1::load_element<Weight>(weights, i);
}

}  // namespace

TapOrder::TapOrder(const Kernel& kernel)
    : kernel_(kernel), weights_(kernel.weights.bytes().size()) {
  const std::size_t size = size_of(kernel.weights.width());
  for (std::uint32_t out = 0; out < kernel.out_channels; ++out) {
    for (std::uint32_t in = 0; in < kernel.depth; ++in) {
      const Bytes plane = kernel.plane(out, in).bytes();
      for (std::size_t tap = 0; tap < kernel.taps(); ++tap) {
        std::memcpy(&weights_[((out * kernel.taps() + tap) * kernel.depth + in) * size],
                    &plane[tap * size], size);
      }
    }
  }
  const Range range = summarise(kernel.weights).range;
  largest_weight_ = std::max({magnitude(range.lo), magnitude(range.hi), UInt128{1}});
}

template <class Factor, class Sum>
void TapOrder::add_sums(const Form& on_sums, Form& on_input, const Effort& effort) const {
  constexpr std::size_t weights_between_looks = std::size_t{1} << 20U;
  const Kernel& kernel = kernel_;
  const std::size_t depth = kernel.depth;
  const std::size_t fan = kernel.out_channels / (kernel.in_channels / depth);
  std::size_t weights_read = 0;
  std::vector<Sum> sums(on_input.size());
  std::vector<Factor> factors;
  on_sums.for_each_position([&](std::int64_t y, std::int64_t x,
                                std::span<const std::int64_t> coefficients) {
    const auto taps = taps_at(kernel, y, x, on_input);
    factors.assign(coefficients.begin(), coefficients.end());
    weights_read += taps.size() * depth * coefficients.size();
    if (weights_read > weights_between_looks) {
      if (effort.expired()) throw FormTooLarge();
      weights_read = 0;
    }
    whg1::with_type(kernel.weights.width(), [&]<class Weight>(Weight) {
      run_with(best_lanes(), [&] {
        for (std::size_t out = 0; out < factors.size(); ++out) {
          if (factors[out] == 0) continue;
          const std::size_t first_input = out < fan ? 0 : out / fan * depth;
          for (const auto& [tap, place] : taps)
            add_multiple<Weight>(&sums[place + first_input], factors[out],
                                 &weights_[(out * kernel.taps() + tap) * depth * sizeof(Weight)],
                                 depth);
        }
      });
    });
  });
  for (std::size_t i = 0; i < sums.size(); ++i) on_input.add(i, sums[i]);
}

Form TapOrder::substitute(const Form& on_sums, const Effort& effort) const {
  const Kernel& kernel = kernel_;
  // An input element meets each coefficient once at most, so no sum passes this times the largest
  // weight.
  UInt128 total = 0;
  UInt128 largest = 0;
  on_sums.for_each_position(
      [&](std::int64_t /*y*/, std::int64_t /*x*/, std::span<const std::int64_t> coefficients) {
        for (const std::int64_t coefficient : coefficients) {
          total += magnitude(coefficient);
          largest = std::max(largest, magnitude(coefficient));
        }
      });
  if (total > (UInt128{1} << 126U) / largest_weight_) throw FormTooLarge();

  Form on_input(kernel.in_channels,
                {positions_read(kernel, kernel.rows, on_sums.window().rows),
                 positions_read(kernel, kernel.columns, on_sums.window().columns)});
  if (const auto& sure = on_sums.sure) {
    on_input.sure = {sure_input(kernel, kernel.rows, sure->rows),
                     sure_input(kernel, kernel.columns, sure->columns)};
  }
  if (largest <= INT32_MAX && total * largest_weight_ <= INT64_MAX) {
    add_sums<std::int32_t, std::int64_t>(on_sums, on_input, effort);
  } else {
    add_sums<std::int64_t, Int128>(on_sums, on_input, effort);
  }
  return on_input;
}

}  // namespace wai::bounds
