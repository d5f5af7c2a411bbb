#include "whg1/cursor.hpp"

#include <fmt/format.h>

#include "whg1/refusal.hpp"

namespace wai::whg1 {

void Cursor::enter(std::string_view record, std::optional<std::size_t> index,
                   std::string_view kind) {
  record_ = record;
  index_ = index;
  kind_ = kind;
}

Bytes Cursor::take(std::string_view field, std::size_t count) {
  field_offset_ = offset_;
  if (count > left()) refuse_short(field, std::to_string(count));
  if (count == 0) return {};
  if (current_.empty()) {
    current_ = pieces_.front();
    pieces_ = pieces_.subspan(1);
  }
  if (count > current_.size()) throw Bug(fmt::format("{} lies across two pieces", field));
  const Bytes taken = current_.first(count);
  current_ = current_.subspan(count);
  offset_ += count;
  return taken;
}

IntArray Cursor::array(std::string_view field, std::initializer_list<std::uint32_t> dimensions,
                       Width width) {
  // Held at one past the bytes left, so that the product cannot wrap.
  UInt128 size = size_of(width);
  for (const std::uint32_t dimension : dimensions) {
    size = std::min(size * dimension, UInt128{left()} + 1);
  }
  if (size > left()) {
    std::string needed;
    for (const std::uint32_t dimension : dimensions) needed += fmt::format("{} x ", dimension);
    refuse_short(field, needed + std::to_string(size_of(width)));
  }
  const IntArray values(take(field, static_cast<std::size_t>(size)), width);
  if (listener_) listener_(*this, {field, field_offset_, values, Field::Type::array});
  return values;
}

std::uint32_t Cursor::position(std::string_view field, Int128 value, std::size_t count) const {
  if (value < 0 || value >= Int128{count}) {
    refuse(fmt::format("{} is {}, but the graph has {} of them, numbered from 0", field, value,
                       count));
  }
  return static_cast<std::uint32_t>(value);
}

Range Cursor::range() {
  const std::size_t start = offset_;
  const Range range{read<std::int64_t>("lo"), read<std::int64_t>("hi")};
  if (range.lo > range.hi)
    refuse_at(start, fmt::format("lo {} is above hi {}", range.lo, range.hi));
  return range;
}

void Cursor::zeros(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = read<std::uint8_t>("a reserved byte");
    if (value != 0) refuse(fmt::format("a reserved byte is {}; it must be 0", value));
  }
}

void Cursor::magic(std::string_view expected) {
  const std::string_view found = text_of(take("the magic", expected.size()));
  if (found == expected) return;
  // The last character of every magic is a version.
  const bool later = found.starts_with(expected.substr(0, expected.size() - 1)) &&
                     found.back() > expected.back() && found.back() <= '9';
  refuse(fmt::format("the magic is not \"{}\"{}", expected,
                     later ? fmt::format(" but that of a later version, {}; the only known one is "
                                         "{}, so look for a newer wai-certify",
                                         found, expected)
                           : ""));
}

void Cursor::open_block(std::size_t length) {
  if (length > left()) refuse_short("the parameters", std::to_string(length));
  end_outside_block_ = end_;
  end_ = offset_ + length;
}

void Cursor::close_block() {
  if (left() != 0) {
    refuse_at(offset_, fmt::format("the parameters end {} byte(s) before their length", left()));
  }
  end_ = end_outside_block_.value_or(end_);
  end_outside_block_.reset();
}

void Cursor::expect_end() {
  enter("end");
  if (left() != 0) {
    refuse_at(offset_, fmt::format("{} trailing byte(s) follow the last record", left()));
  }
}

std::string Cursor::record() const {
  return fmt::format("{}{}{}", record_, index_ ? fmt::format(" {}", *index_) : "",
                     kind_.empty() ? "" : fmt::format(" ({})", kind_));
}

void Cursor::refuse(std::string reason) const { refuse_at(field_offset_, std::move(reason)); }

void Cursor::refuse_at(std::size_t offset, std::string reason) const {
  throw Refusal(Code::model_mismatch, fmt::format("{}, byte {}", record(), offset),
                std::move(reason));
}

void Cursor::refuse_range(std::string_view field, Int128 value, Int128 least, Int128 most) const {
  refuse(value < least ? fmt::format("{} is {}; the least allowed is {}", field, value, least)
                       : fmt::format("{} is {}; the most allowed is {}", field, value, most));
}

void Cursor::refuse_short(std::string_view field, const std::string& needed) const {
  refuse_at(offset_,
            fmt::format("{} byte(s) are needed for {}, but {} are left{}", needed, field, left(),
                        end_outside_block_ ? " of the node's parameter length"
                                           : "; the file is cut off, or a count in it is wrong"));
}

}  // namespace wai::whg1
