#pragma once

#include <bit>
#include <cstring>
#include <type_traits>

#include "whg1/types.hpp"

namespace wai::whg1 {

static_assert(std::endian::native == std::endian::little, "weights are read in place");

// The bytes that one stored integer takes.
enum class Width : std::uint8_t { i8 = 1, i16 = 2, i32 = 4, i64 = 8 };

constexpr std::size_t size_of(Width width) { return static_cast<std::size_t>(width); }

// Reads element `index` of an array that need not be aligned.
template <class T>
T load_element(const std::uint8_t* data, std::size_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return value;
}

// Calls `use` with a zero of the signed type that has this width.
template <class Use>
inline decltype(auto) with_type(Width width, Use&& use) {
  if (width == Width::i8) return use(std::int8_t{});
  if (width == Width::i16) return use(std::int16_t{});
  if (width == Width::i32) return use(std::int32_t{});
  return use(std::int64_t{});
}

// A view of signed little-endian integers where they were loaded.
class IntArray {
 public:
  IntArray() = default;
  IntArray(Bytes bytes, Width width)
      : data_(bytes.data()), size_(bytes.size() / size_of(width) & most_size), width_(width) {}

  std::size_t size() const { return size_; }
  Width width() const { return width_; }
  Bytes bytes() const { return {data_, size_ * size_of(width_)}; }

  std::int64_t operator[](std::size_t index) const {
    return with_type(width_,
                     [&]<class T>(T) { return std::int64_t{load_element<T>(data_, index)}; });
  }

  IntArray slice(std::size_t first, std::size_t count) const {
    return {bytes().subspan(first * size_of(width_), count * size_of(width_)), width_};
  }

  // Row `index` of a matrix whose rows have `length` elements.
  IntArray row(std::size_t index, std::size_t length) const {
    return slice(index * length, length);
  }

 private:
  // The size shares a word with the width, since a graph may hold millions of these.
  static constexpr std::size_t most_size = (std::size_t{1} << 56U) - 1;

  const std::uint8_t* data_ = nullptr;
  std::size_t size_ : 56 = 0;
  Width width_ : 8 = Width::i8;
};

}  // namespace wai::whg1
