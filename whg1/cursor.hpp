#pragma once

#include <initializer_list>
#include <limits>
#include <optional>
#include <string>

#include "whg1/int_array.hpp"
#include "whg1/pieces.hpp"

namespace wai::whg1 {

// A field that has just been read.
struct Field {
  std::string_view name;
  std::size_t offset = 0;
  IntArray values;
  enum class Type : std::uint8_t { signed_number, unsigned_number, array } type;
  // For a one-byte code whose values have names.
  using Namer = std::string_view (*)(std::uint8_t);
  Namer name_of_code = nullptr;
};

class Cursor;
using FieldListener = std::function<void(const Cursor&, const Field&)>;

// Reads the little-endian fields of a binary file. Every read names its field, and a field that is
// missing or out of range is refused as model_mismatch at the byte where it starts.
class Cursor {
 public:
  // `start` is where these bytes lie in their file.
  explicit Cursor(const Pieces& pieces, std::size_t start = 0, FieldListener listener = {})
      : pieces_(pieces.spans()),
        offset_(start),
        end_(start + pieces.size()),
        listener_(std::move(listener)) {}

  // Names what is being read, as in "node 3 (conv)". The views must stay valid.
  void enter(std::string_view record, std::optional<std::size_t> index = {},
             std::string_view kind = {});

  template <class T>
  T read(std::string_view field, Field::Namer namer = nullptr) {
    const Bytes bytes = take(field, sizeof(T));
    constexpr auto type =
        std::is_signed_v<T> ? Field::Type::signed_number : Field::Type::unsigned_number;
    if (listener_) listener_(*this, {field, field_offset_, {bytes, Width{sizeof(T)}}, type, namer});
    return load_element<T>(bytes.data(), 0);
  }

  template <class T>
  T read(std::string_view field, T least, T most = std::numeric_limits<T>::max()) {
    const T value = read<T>(field);
    if (value < least || value > most) refuse_range(field, value, least, most);
    return value;
  }

  // A one-byte code of an enumeration that starts at 0 and ends at `last`.
  template <class Enum>
  Enum code(std::string_view field, Enum last) {
    Field::Namer namer = nullptr;
    if constexpr (requires { name_of(last); })
      namer = [](std::uint8_t value) { return name_of(static_cast<Enum>(value)); };
    const auto value = read<std::uint8_t>(field, namer);
    const auto most = static_cast<std::uint8_t>(last);
    if (value > most) refuse_range(field, value, 0, most);
    return static_cast<Enum>(value);
  }

  // Refuses unless `value`, the field just read, is a position in a table of `count` entries.
  std::uint32_t position(std::string_view field, Int128 value, std::size_t count) const;
  Range range();
  void zeros(std::size_t count);
  void magic(std::string_view expected);
  Bytes take(std::string_view field, std::size_t count);
  // The product of `dimensions` is checked against the bytes left before anything relies on it.
  IntArray array(std::string_view field, std::initializer_list<std::uint32_t> dimensions,
                 Width width);

  // Until close_block(), reads stay within the next `length` bytes, and must use all of them.
  void open_block(std::size_t length);
  void close_block();
  void expect_end();

  // As in "node 3 (conv)".
  std::string record() const;
  std::size_t offset() const { return offset_; }
  std::size_t left() const { return end_ - offset_; }
  std::size_t field_offset() const { return field_offset_; }

  // Refuses the field just read.
  [[noreturn]] void refuse(std::string reason) const;
  [[noreturn]] void refuse_at(std::size_t offset, std::string reason) const;

 private:
  [[noreturn]] void refuse_range(std::string_view field, Int128 value, Int128 least,
                                 Int128 most) const;
  [[noreturn]] void refuse_short(std::string_view field, const std::string& needed) const;

  std::span<const Bytes> pieces_;  // those not yet begun
  Bytes current_;
  std::size_t offset_;
  std::size_t field_offset_ = 0;
  std::size_t end_;
  std::optional<std::size_t> end_outside_block_;
  std::string_view record_ = "header";
  std::optional<std::size_t> index_;
  std::string_view kind_;
  FieldListener listener_;
};

}  // namespace wai::whg1
