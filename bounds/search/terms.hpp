// The terms of one output element of a convolution, the padding's included.
#pragma once

#include "bounds/tight/form.hpp"
#include "bounds/tight/kernel.hpp"

namespace wai::bounds {

// Calls visit(weight, input element, whether that lies inside this window of the input).
template <class Visit>
void for_each_term(const Kernel& kernel, const Window& input_window, const Element& out,
                   const Visit& visit) {
  const std::uint32_t first_input = kernel.first_input(out.channel);
  for (std::uint32_t input = 0; input < kernel.depth; ++input) {
    const whg1::IntArray weights = kernel.plane(out.channel, input);
    kernel.for_each_tap(kernel.rows, out.y, [&](std::int64_t i, std::int64_t y) {
      kernel.for_each_tap(kernel.columns, out.x, [&](std::int64_t j, std::int64_t x) {
        visit(weights[static_cast<std::size_t>(i * kernel.columns.kernel + j)],
              Element{first_input + input, y, x}, input_window.holds(y, x));
      });
    });
  }
}

// Moves the `count` greatest to the front, in any order, and gives them.
template <class T, class Size>
std::span<T> greatest_of(std::span<T> items, std::size_t count, const Size& size_of) {
  if (count >= items.size()) return items;
  std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(count),
                           std::greater<>(), size_of);
  return items.first(count);
}

}  // namespace wai::bounds
