#include "whg1/origin.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wai::whg1 {

std::int64_t elements_of(const Shape& shape) {
  Int128 count = 1;
  for (const std::int64_t size : shape) count = std::min(count * size, Int128{1} << 62U);
  return static_cast<std::int64_t>(count);
}

std::int64_t elements_before(const Shape& shape, std::size_t axis) {
  return elements_of({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)});
}

std::int64_t elements_after(const Shape& shape, std::size_t axis) {
  return elements_of({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
}

Shape index_at(std::int64_t position, Shape shape) {
  for (auto size = shape.rbegin(); size != shape.rend(); ++size)
    position /= std::exchange(*size, position % *size);
  return shape;
}

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string ForeignOperator::words() const {
  return fmt::format("operator {} ({}, `{}`)", position, type, short_name);
}

std::string node_words(NodeId id, std::string_view op, const SharedOrigin& origin) {
  return fmt::format("{}node {} ({})", origin ? origin->op->words() + ", " : "", id.value, op);
}

}  // namespace wai::whg1
