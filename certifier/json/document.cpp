#include "certifier/json/document.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "certifier/json/syntax.hpp"
#include "report/printable.hpp"
#include "whg1/refusal.hpp"

namespace wai::json {
namespace {

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 6> names{"an object", "a list",        "a string",
                                                  "a number",  "true or false", "null"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

}  // namespace

Document::Document(certifier::SharedBlob file, std::span<const std::string_view> packed_keys)
    : encoding_(encoding_of(file->bytes())), storage_(std::move(file)) {
  check_size(storage_->bytes().size());
  if (encoding_ == Encoding::utf16_little || encoding_ == Encoding::utf16_big) {
    storage_ = certifier::Blob::copy_of(bytes_of(from_utf16(storage_->bytes())));
    text_ = storage_->text();
  } else {
    text_ = storage_->text().substr(mark_length(encoding_));
  }
  tape_ = parse(text_, packed_keys);
}

const Places& Document::places() const {
  const std::lock_guard lock(placing_);
  if (!places_) places_ = std::make_unique<const Places>(text_, tape_);
  return *places_;
}

Kind Value::kind() const {
  const char first = document_->text_[entry().begin];
  if (first == '{') return Kind::object;
  if (first == '[') return Kind::array;
  if (first == '"') return Kind::string;
  if (first == 't' || first == 'f') return Kind::boolean;
  return first == 'n' ? Kind::null : Kind::number;
}

void Value::expect(Kind wanted) const {
  if (!is(wanted))
    refuse(fmt::format("it must be {}, but is {}", name_of(wanted), name_of(kind())));
}

Children Value::members() const {
  expect(Kind::object);
  return Children(*this);
}

std::optional<Value> Value::find(std::string_view key) const {
  for (const Value member : members()) {
    if (member.key() == key) return member;
  }
  return std::nullopt;
}

Value Value::at(std::string_view key) const {
  const std::optional<Value> member = find(key);
  if (!member) refuse(fmt::format("the member \"{}\" is missing", key));
  return *member;
}

std::string_view Value::key() const {
  return document_->tape_.string_at(document_->text_, entry().label, entry().key_length);
}

Children Value::items() const {
  expect(Kind::array);
  if (document_->tape_.packed.contains(index_)) throw Bug("a packed array was read item by item");
  return Children(*this);
}

std::vector<std::int64_t> Value::integers(Range allowed) const {
  std::vector<std::int64_t> values;
  for (const Value item : items()) values.push_back(item.integer(allowed));
  return values;
}

std::span<const std::int32_t> Value::packed() const {
  expect(Kind::array);
  // A child is an element that could not be packed, so this refuses the first.
  for (const Value child : Children(*this)) {
    child.integer(
        {std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()});
    throw Bug("a 32-bit integer was not packed");
  }
  return document_->tape_.packed.at(index_);
}

std::string_view Value::string() const {
  expect(Kind::string);
  return document_->tape_.string_at(document_->text_, entry().begin + 1,
                                    entry().end - entry().begin - 2);
}

bool Value::boolean() const {
  expect(Kind::boolean);
  return raw() == "true";
}

std::int64_t Value::integer(Range allowed) const {
  if (!is(Kind::number)) refuse(fmt::format("it must be an integer, but is {}", name_of(kind())));
  if (!is_integer(raw())) {
    refuse(fmt::format("{} is not an integer; write it with no fraction or exponent",
                       report::shortened(raw())));
  }
  return integer_from(raw(), allowed);
}

std::int64_t Value::integer_or_digits(Range allowed) const {
  if (!is(Kind::string)) return integer(allowed);
  if (!is_integer(string())) refuse("it must be an integer, or a string of decimal digits");
  return integer_from(string(), allowed);
}

std::int64_t Value::integer_from(std::string_view digits, Range allowed) const {
  std::int64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (parsed.ec != std::errc() || !allowed.holds(value)) {
    refuse(fmt::format("{} is outside the allowed range [{}, {}]", report::shortened(digits),
                       allowed.lo, allowed.hi));
  }
  return value;
}

std::string_view Value::raw() const {
  return document_->text_.substr(entry().begin, entry().end - entry().begin);
}

std::string Value::pointer() const {
  std::vector<std::string> steps;
  for (Value child = *this; child.index_ != 0;) {
    const Value parent(*document_, document_->places().parent_of(child.index_));
    steps.push_back(parent.is(Kind::object) ? pointer_step(child.key())
                                            : fmt::format("/{}", child.entry().label));
    child = parent;
  }
  std::string pointer;
  for (; !steps.empty(); steps.pop_back()) pointer += steps.back();
  return pointer;
}

void Value::refuse(std::string reason) const {
  constexpr std::size_t most_shown = 200;
  const std::string position = document_->position_at(offset()).words();
  throw Refusal({},
                index_ == 0
                    ? position
                    : fmt::format("{} ({})", report::shortened(pointer(), most_shown), position),
                std::move(reason));
}

std::size_t Children::count() const {
  std::size_t count = 0;
  for (auto child = begin(); child != end(); ++child) ++count;
  return count;
}

std::vector<Value> Children::list() const {
  std::vector<Value> values;
  for (const Value child : *this) values.push_back(child);
  return values;
}

std::string pointer_step(std::string_view key) {
  std::string step = "/";
  for (const char c : key) {
    if (c == '~' || c == '/') {
      step += c == '~' ? "~0" : "~1";
    } else {
      step += c;
    }
  }
  return step;
}

}  // namespace wai::json
