#include "certifier/json/document.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <array>
#include <charconv>

#include "certifier/json/syntax.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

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

Document::Document(certifier::SharedBlob file, std::span<const std::string_view> packed_keys) {
  check_size(file->bytes().size());
  text_ = decoded(std::move(file));
  tape_ = parse(text(), packed_keys);
}

const Document::Places& Document::places() const {
  const std::lock_guard lock(placing_);
  if (places_) return *places_;
  Places places{std::vector<std::uint32_t>(tape_.entries.size()), {Position()}};
  for (std::uint32_t parent = 0; parent < places.parents.size(); ++parent) {
    for (const Value child : Children({*this, parent})) places.parents[child.index_] = parent;
  }
  for (std::size_t offset = 0; offset < text().size(); offset += Places::stride) {
    places.at_each_stride.push_back(
        position_after(text().substr(offset, Places::stride), places.at_each_stride.back()));
  }
  return places_.emplace(std::move(places));
}

Kind Value::kind() const {
  const char first = document_->text()[entry().begin];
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
  return document_->tape_.string_at(document_->text(), entry().label, entry().key_length);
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

std::vector<std::int64_t> Value::integers_or_digits(Range allowed) const {
  expect(Kind::array);
  const auto found = document_->tape_.packed.find(index_);
  std::span<const std::int32_t> rest;
  if (found != document_->tape_.packed.end()) rest = found->second;
  std::vector<std::int64_t> values;
  values.reserve(rest.size() + Children(*this).count());
  const auto take_packed = [&](std::size_t count) {
    values.insert(values.end(), rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(count));
    rest = rest.subspan(count);
  };
  for (const Value child : Children(*this)) {
    take_packed(child.entry().label - values.size());
    values.push_back(child.integer_or_digits(allowed));
  }
  take_packed(rest.size());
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
  return document_->tape_.string_at(document_->text(), entry().begin + 1,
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
  return document_->text().substr(entry().begin, entry().end - entry().begin);
}

Position Value::position() const {
  constexpr std::size_t stride = Document::Places::stride;
  return position_after(document_->text().substr(offset() / stride * stride, offset() % stride),
                        document_->places().at_each_stride.at(offset() / stride));
}

std::string Value::pointer() const {
  std::vector<std::string> steps;
  for (Value child = *this; child.index_ != 0;) {
    const Value parent(*document_, document_->places().parents[child.index_]);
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
  throw Refusal(std::move(reason)).at(report::shortened(pointer(), most_shown), position());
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

std::size_t position_among(std::span<const std::string_view> known, std::string_view word,
                           const Value& place, std::string_view what) {
  const auto found = std::ranges::find(known, word);
  if (found != known.end()) return static_cast<std::size_t>(found - known.begin());
  const std::string hint = report::suggestion(word, known);
  place.refuse(fmt::format("unknown {} \"{}\"{}", what, report::shortened(word),
                           hint.empty() ? "; known here: " + report::listed(known) : hint));
}

void allow_only(const Value& object, const std::vector<std::string_view>& known) {
  for (const Value member : object.members()) position_among(known, member.key(), member, "member");
}

std::string pointer_step(std::string_view key) {
  using boost::algorithm::replace_all_copy;
  return '/' + replace_all_copy(replace_all_copy(std::string(key), "~", "~0"), "/", "~1");
}

std::optional<Value> member_of(const std::optional<Value>& parent, std::string_view key) {
  return parent && parent->is(Kind::object) ? parent->find(key) : std::nullopt;
}

std::optional<Value> item_of(const std::optional<Value>& parent, std::size_t position) {
  if (!parent || !parent->is(Kind::array)) return std::nullopt;
  for (const Value item : parent->items()) {
    if (position-- == 0) return item;
  }
  return std::nullopt;
}

std::string_view text_at(const std::optional<Value>& parent, std::string_view key) {
  const auto value = member_of(parent, key);
  return value && value->is(Kind::string) ? value->string() : std::string_view();
}

}  // namespace wai::json
