// What the parts of the fast evaluator share.
#pragma once

#include "whg1/eval/node_run.hpp"
#include "whg1/fast/fast.hpp"

namespace wai::whg1::fast {

template <class Integer>
std::make_unsigned_t<Integer> magnitude(Integer value) {
  const auto bits = static_cast<std::make_unsigned_t<Integer>>(value);
  return value < 0 ? static_cast<decltype(bits)>(0 - bits) : bits;
}

// No value's magnitude is greater, and the greatest is more than half of it.
template <class Integer>
UInt128 magnitude_bound(const void* values, std::size_t count) {
  std::make_unsigned_t<Integer> bits = 0;
  for (std::size_t i = 0; i < count; ++i)
    bits |= magnitude(load_element<Integer>(static_cast<const std::uint8_t*>(values), i));
  return bits;
}

inline UInt128 magnitude_bound(const Tensor& tensor, Lanes lanes) {
  UInt128 bound = 0;
  run_with(lanes,
           [&] { bound = magnitude_bound<std::int64_t>(tensor.data.data(), tensor.data.size()); });
  return bound;
}

// Uses the cores only for so many operations that starting a thread is worth it.
inline void share_out(const Machine& machine, UInt128 operations, std::size_t count,
                      const std::function<void(std::size_t)>& task) {
  constexpr UInt128 worth_a_thread = 8'000'000;
  operations < worth_a_thread ? one_by_one(count, task) : machine.for_each(count, task);
}

// The sum of each element's terms. Nothing if machine integers might overflow, or if most of the
// terms lie in the padding.
std::optional<Tensor> sums_of(const Conv& op, const NodeRun& run, const Machine& machine);
std::optional<Tensor> sums_of(const ConvTranspose& op, const NodeRun& run, const Machine& machine);

}  // namespace wai::whg1::fast
