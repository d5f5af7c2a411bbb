#include "bounds/tight/through_kernel.hpp"

#include "bounds/weights.hpp"

namespace wai::bounds {
namespace {

UInt128 magnitude(std::int64_t value) {
  return static_cast<UInt128>(value < 0 ? -Int128{value} : Int128{value});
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

template <class Weight>
void add_multiple(Int128* sums, std::int64_t factor, const std::uint8_t* weights,
                  std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    sums[i] += Int128{factor} * std::int64_t{whg1::load_element<Weight>(weights, i)};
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

Form TapOrder::substitute(const Form& on_sums, const Effort& effort) const {
  constexpr std::size_t elements_between_looks = 1024;
  std::size_t elements = 0;
  const Kernel& kernel = kernel_;
  // An input element meets each coefficient once at most, so this keeps every sum within 128 bits.
  UInt128 total = 0;
  on_sums.for_each([&](const Element& /*element*/, std::int64_t coefficient) {
    total += magnitude(coefficient);
  });
  if (total > (UInt128{1} << 126U) / largest_weight_) throw FormTooLarge();

  Form on_input(kernel.in_channels,
                {positions_read(kernel, kernel.rows, on_sums.window().rows),
                 positions_read(kernel, kernel.columns, on_sums.window().columns)});
  if (const auto& sure = on_sums.sure) {
    on_input.sure = {sure_input(kernel, kernel.rows, sure->rows),
                     sure_input(kernel, kernel.columns, sure->columns)};
  }
  std::vector<Int128> sums(on_input.size());
  whg1::with_type(kernel.weights.width(), [&]<class Weight>(Weight) {
    on_sums.for_each([&](const Element& out, std::int64_t coefficient) {
      if (++elements % elements_between_looks == 0 && effort.expired()) throw FormTooLarge();
      const std::uint32_t first_input = kernel.first_input(out.channel);
      kernel.for_each_tap(kernel.rows, out.y, [&](std::int64_t i, std::int64_t y) {
        kernel.for_each_tap(kernel.columns, out.x, [&](std::int64_t j, std::int64_t x) {
          const std::size_t tap =
              out.channel * kernel.taps() + static_cast<std::size_t>(i * kernel.columns.kernel + j);
          add_multiple<Weight>(&sums[on_input.index_of({first_input, y, x})], coefficient,
                               &weights_[tap * kernel.depth * sizeof(Weight)], kernel.depth);
        });
      });
    });
  });
  for (std::size_t i = 0; i < sums.size(); ++i) on_input.add(i, sums[i]);
  return on_input;
}

}  // namespace wai::bounds
