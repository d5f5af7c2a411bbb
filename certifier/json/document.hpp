// json/ is the one JSON reader. A Document decodes a file (encoding.hpp) and validates all of it
// (tape.hpp). A Value is a view into it, and refuses whatever is not as asked for with its pointer,
// line and column. syntax.hpp words the refusals of a text that is no JSON. Start here.
#pragma once

#include <mutex>
#include <optional>

#include "certifier/json/encoding.hpp"
#include "certifier/json/tape.hpp"
#include "whg1/refusal.hpp"

namespace wai::json {

enum class Kind : std::uint8_t { object, array, string, number, boolean, null };

class Document;
class Children;

// A view of one value of a Document.
class Value {
 public:
  Value(const Document& document, std::uint32_t index) : document_(&document), index_(index) {}

  Kind kind() const;
  bool is(Kind wanted) const { return kind() == wanted; }

  // Of an object. Finding a key takes time in proportion to the members.
  Children members() const;
  std::optional<Value> find(std::string_view key) const;
  Value at(std::string_view key) const;
  // Of a member of an object.
  std::string_view key() const;

  // Of an array that is not packed.
  Children items() const;
  std::vector<std::int64_t> integers(Range allowed = any_int64) const;
  // Of any array, whose elements are as integer_or_digits() takes them. Only one that is not packed
  // may narrow `allowed`.
  std::vector<std::int64_t> integers_or_digits(Range allowed = any_int64) const;
  // Of an array under a packed key: every element must be an integer within 32 signed bits.
  std::span<const std::int32_t> packed() const;

  std::string_view string() const;
  bool boolean() const;
  // A number written with no fraction or exponent.
  std::int64_t integer(Range allowed = any_int64) const;
  // The same, or a string of such digits.
  std::int64_t integer_or_digits(Range allowed = any_int64) const;

  // The value as it is written, and where that starts in Document::text().
  std::string_view raw() const;
  std::size_t offset() const { return entry().begin; }
  Position position() const;
  // RFC 6901.
  std::string pointer() const;

  void expect(Kind wanted) const;
  [[noreturn]] void refuse(std::string reason) const;

 private:
  friend class Children;
  friend class Document;
  const Tape::Entry& entry() const;
  std::int64_t integer_from(std::string_view digits, Range allowed) const;

  const Document* document_;
  std::uint32_t index_;
};

// An object's members or an array's items, in the order of the text.
class Children {
 public:
  struct Iterator {
    Value value;
    Value operator*() const { return value; }
    Iterator& operator++() {
      value.index_ = value.entry().after;
      return *this;
    }
    bool operator==(const Iterator& other) const { return value.index_ == other.value.index_; }
  };

  explicit Children(Value parent) : parent_(parent) {}

  Iterator begin() const { return {{*parent_.document_, parent_.index_ + 1}}; }
  Iterator end() const { return {{*parent_.document_, parent_.entry().after}}; }
  bool empty() const { return begin() == end(); }
  std::size_t count() const;
  std::vector<Value> list() const;

 private:
  Value parent_;
};

class Document {
 public:
  // Throws a Refusal. Arrays under one of `packed_keys`, at any depth, go straight into 32-bit
  // integers, and only Value::packed() and integers_or_digits() read them.
  explicit Document(certifier::SharedBlob file, std::span<const std::string_view> packed_keys = {});
  explicit Document(std::string_view file) : Document(certifier::Blob::copy_of(bytes_of(file))) {}
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Value root() const { return {*this, 0}; }
  // In UTF-8, with no byte-order mark.
  std::string_view text() const { return text_.utf8; }
  Encoding encoding() const { return text_.encoding; }
  bool has_packed_arrays() const { return !tape_.packed.empty(); }

 private:
  friend class Value;
  // Made for the first message, so that each further one costs little however large the text is.
  struct Places {
    static constexpr std::size_t stride = 256;

    std::vector<std::uint32_t> parents;
    std::vector<Position> at_each_stride;
  };

  const Places& places() const;

  Text text_;
  Tape tape_;
  mutable std::mutex placing_;
  mutable std::optional<Places> places_;
};

inline const Tape::Entry& Value::entry() const { return document_->tape_.entries[index_]; }

// Each refuses a word that is not known, and names the nearest that is.
std::size_t position_among(std::span<const std::string_view> known, std::string_view word,
                           const Value& place, std::string_view what);
// For a file in which a slip must not drop a requirement.
void allow_only(const Value& object, const std::vector<std::string_view>& known);

// A key as one step of a JSON pointer, with its leading '/'.
std::string pointer_step(std::string_view key);

// For a document of any shape: a member or an item, if `parent` is a container that has it, and a
// member's text, or nothing if it is no string.
std::optional<Value> member_of(const std::optional<Value>& parent, std::string_view key);
std::optional<Value> item_of(const std::optional<Value>& parent, std::size_t position);
std::string_view text_at(const std::optional<Value>& parent, std::string_view key);

}  // namespace wai::json
