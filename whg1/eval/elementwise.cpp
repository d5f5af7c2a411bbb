#include "whg1/eval/families.hpp"

namespace wai::whg1 {

Tensor compute(const Lut16& op, const NodeRun& run) {
  return run.map([&](Exact x, std::uint32_t /*channel*/) {
    const Exact entry = x + Lut16::zero_entry;
    if (entry < 0 || entry >= Lut16::entries) throw_overflow("an input of lut16 leaves the table");
    return op.table[static_cast<std::size_t>(entry.value())];
  });
}

Tensor compute(const Add& /*op*/, const NodeRun& run) {
  return run.generate([&](std::uint32_t c, std::uint32_t y, std::uint32_t x) {
    return Exact(element_at(run.x(), c, y, x)) + element_at(run.y(), c, y, x);
  });
}

Tensor compute(const ChunkAdd& /*op*/, const NodeRun& run) {
  return run.generate([&](std::uint32_t c, std::uint32_t y, std::uint32_t x) {
    return Exact(element_at(run.x(), c, y, x)) + element_at(run.x(), c + run.out_channels, y, x);
  });
}

Tensor compute(const Clamp& op, const NodeRun& run) {
  return run.map([&](Exact x, std::uint32_t /*channel*/) {
    return std::clamp(x, Exact(op.range.lo), Exact(op.range.hi));
  });
}

Tensor compute(const Relu& /*op*/, const NodeRun& run) {
  return run.map([](Exact x, std::uint32_t /*channel*/) { return std::max(x, Exact(0)); });
}

Tensor compute(const Abs& /*op*/, const NodeRun& run) {
  return run.map([](Exact x, std::uint32_t /*channel*/) { return x < 0 ? -x : x; });
}

Tensor compute(const Leaky& op, const NodeRun& run) {
  return run.map([&](Exact x, std::uint32_t channel) {
    return x >= 0 ? x : run.channel(channel)(Key::leaky_p, x * op.slope) >> op.shift;
  });
}

Tensor compute(const Fill& op, const NodeRun& run) {
  Tensor out = run.blank();
  std::ranges::fill(out.data, value_of(op.value, run.scalars));
  return out;
}

}  // namespace wai::whg1
