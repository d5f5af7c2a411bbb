// The small vocabulary that every other folder shares.
#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace wai {

using Int128 = __int128;
using UInt128 = unsigned __int128;
using Bytes = std::span<const std::uint8_t>;

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Takes a text in parts.
using Sink = std::function<void(std::string_view)>;
// Gives the bytes of a file to a sink.
using Content = std::function<void(const Sink&)>;

// Calls the task once for each index below the count, in any order and perhaps at once.
using ForEach = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

inline void one_by_one(std::size_t count, const std::function<void(std::size_t)>& task) {
  for (std::size_t i = 0; i < count; ++i) task(i);
}

template <class T>
void append(std::vector<T>& to, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(to));
}

// Names a family of operators, so that one overload can cover it.
template <class T, class... Family>
concept OneOf = (std::same_as<T, Family> || ...);

// A position in one particular table.
template <class Tag>
struct Index {
  std::uint32_t value = 0;
  auto operator<=>(const Index&) const = default;
};

using TensorId = Index<struct TensorTag>;
using ScalarId = Index<struct ScalarTag>;
using NodeId = Index<struct NodeTag>;

// A vector that only its own kind of index can subscript.
template <class Id, class T>
class Table : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  T& operator[](Id id) { return this->at(id.value); }
  const T& operator[](Id id) const { return this->at(id.value); }
  Id end_id() const { return {static_cast<std::uint32_t>(this->size())}; }

  Id add(T item) {
    const Id id = end_id();
    this->push_back(std::move(item));
    return id;
  }
};

// The width of a two's-complement integer.
struct Bits {
  std::uint32_t value = 0;
  auto operator<=>(const Bits&) const = default;
};

// A range that a file declares, both ends included.
struct Range {
  std::int64_t lo = 0;
  std::int64_t hi = 0;

  bool holds(Int128 value) const { return lo <= value && value <= hi; }
  Range joined(Range other) const { return {std::min(lo, other.lo), std::max(hi, other.hi)}; }
  bool operator==(const Range&) const = default;
};

constexpr Range any_int64{std::numeric_limits<std::int64_t>::min(),
                          std::numeric_limits<std::int64_t>::max()};

}  // namespace wai
