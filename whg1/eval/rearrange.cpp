// The operators that only move elements.
#include "whg1/eval/families.hpp"

namespace wai::whg1 {
namespace {

Tensor window(std::int64_t top, std::int64_t left, const NodeRun& run) {
  return run.generate([&](std::size_t c, std::size_t y, std::size_t x) {
    return element_at(run.x(), c, static_cast<std::size_t>(top) + y,
                      static_cast<std::size_t>(left) + x);
  });
}

}  // namespace

Tensor compute(const Concat& /*op*/, const NodeRun& run) {
  Tensor out = run.blank();
  auto next = out.data.begin();
  for (const Tensor* input : run.inputs) next = std::ranges::copy(input->data, next).out;
  return out;
}

Tensor compute(const Split& op, const NodeRun& run) {
  return run.generate([&](std::size_t c, std::size_t y, std::size_t x) {
    return element_at(run.x(), op.start + c, y, x);
  });
}

Tensor compute(const PixelShuffle& op, const NodeRun& run) {
  const std::size_t r = op.factor;
  return run.generate([&](std::size_t c, std::size_t y, std::size_t x) {
    return element_at(run.x(), c * r * r + y % r * r + x % r, y / r, x / r);
  });
}

Tensor compute(const PixelUnshuffle& op, const NodeRun& run) {
  const std::size_t r = op.factor;
  return run.generate([&](std::size_t c, std::size_t y, std::size_t x) {
    return element_at(run.x(), c / (r * r), y * r + c / r % r, x * r + c % r);
  });
}

Tensor compute(const PadRep& /*op*/, const NodeRun& run) {
  const Size size = run.x().size;
  return run.generate([&](std::uint32_t c, std::uint32_t y, std::uint32_t x) {
    return element_at(run.x(), c, std::min(y, size.height - 1), std::min(x, size.width - 1));
  });
}

Tensor compute(const Crop& op, const NodeRun& run) {
  return window(value_of(op.top, run.scalars), value_of(op.left, run.scalars), run);
}

Tensor compute(const CropTo& /*op*/, const NodeRun& run) { return window(0, 0, run); }

std::vector<Tensor> compute(const SubposSplit& op, const NodeRun& run) {
  std::vector<Tensor> outputs;
  for (const std::size_t place : op.order) {
    outputs.push_back(run.generate([&](std::size_t c, std::size_t y, std::size_t x) {
      return element_at(run.x(), c, 2 * y + place / 2, 2 * x + place % 2);
    }));
  }
  return outputs;
}

Tensor compute(const SubposMerge& op, const NodeRun& run) {
  std::array<const Tensor*, 4> by_place{};
  for (std::size_t k = 0; k < by_place.size(); ++k) by_place.at(op.order.at(k)) = run.inputs[k];
  return run.generate([&](std::size_t c, std::size_t y, std::size_t x) {
    return element_at(*by_place.at(y % 2 * 2 + x % 2), c, y / 2, x / 2);
  });
}

}  // namespace wai::whg1
