#include "whg1/pieces.hpp"

namespace wai::whg1 {

void Pieces::borrow(Bytes bytes) {
  if (bytes.empty()) return;
  spans_.push_back(bytes);
  size_ += bytes.size();
}

void Pieces::own(std::vector<std::uint8_t> bytes) {
  const auto owner = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  borrow(*owner);
  keep_alive(owner);
}

bool Pieces::equals(Bytes other) const {
  if (other.size() != size_) return false;
  for (const Bytes span : spans_) {
    if (text_of(span) != text_of(other.first(span.size()))) return false;
    other = other.subspan(span.size());
  }
  return true;
}

std::vector<std::uint8_t> Pieces::joined() const {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(size_);
  for (const Bytes span : spans_) bytes.insert(bytes.end(), span.begin(), span.end());
  return bytes;
}

}  // namespace wai::whg1
