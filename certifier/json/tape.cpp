// The only file that uses simdjson. Its On-Demand parser validates only what it is made to read, so
// every value is visited here.
#include "certifier/json/tape.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <charconv>
#include <utility>

#include "certifier/bytes/blob.hpp"
#include "certifier/bytes/limits.hpp"
#include "certifier/json/syntax.hpp"
#include "report/printable.hpp"

namespace wai::json {
namespace {

namespace ondemand = simdjson::ondemand;
namespace limits = certifier::limits;

static_assert(certifier::Blob::padding >= simdjson::SIMDJSON_PADDING);

bool skip_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == text.npos) return false;
  text.remove_prefix(1);
  return true;
}

bool skip_digits(std::string_view& text) {
  const std::size_t before = text.size();
  while (!text.empty() && text.front() >= '0' && text.front() <= '9') text.remove_prefix(1);
  return text.size() < before;
}

// By the grammar alone, since simdjson refuses a valid number that no machine type holds.
bool is_number(std::string_view token) {
  skip_one_of(token, "-");
  if (!skip_one_of(token, "0") && !skip_digits(token)) return false;
  if (skip_one_of(token, ".") && !skip_digits(token)) return false;
  if (skip_one_of(token, "eE")) {
    skip_one_of(token, "+-");
    if (!skip_digits(token)) return false;
  }
  return token.empty();
}

class Walker {
 public:
  Walker(std::string_view text, std::span<const std::string_view> packed_keys,
         ondemand::document& document)
      : text_(text), packed_keys_(packed_keys), document_(document) {}

  Tape walk() && {
    auto root = document_.get_value();
    // Later versions of simdjson refuse a text that does not end in its closing bracket here.
    if (root.error() != simdjson::SUCCESS) refuse_characters(text_);
    visit(take(std::move(root)), {}, Packing::none, 1);
    if (const std::uint32_t rest = next_token(); rest != text_.size()) {
      refuse_at(text_, rest, "more text follows the JSON value" + comment_hint(text_, rest));
    }
    return std::move(tape_);
  }

 private:
  enum class Packing : std::uint8_t { none, integers };

  std::uint32_t offset_of(const char* place) const {
    return static_cast<std::uint32_t>(place - text_.data());
  }

  std::uint32_t next_token() {
    const char* place = nullptr;
    if (document_.current_location().get(place) != simdjson::SUCCESS)
      place = text_.data() + text_.size();
    return offset_of(place);
  }

  // Where the token before `offset` ends.
  std::uint32_t trimmed(std::uint32_t offset) const {
    while (is_space(text_[offset - 1])) --offset;
    return offset;
  }

  template <class T>
  T take(simdjson::simdjson_result<T> result) {
    if (result.error() != simdjson::SUCCESS) refuse_token(text_, next_token());
    return std::move(result).value_unsafe();
  }

  // Keeps a string that has escapes; any other is found in the text.
  void note_string(std::uint32_t begin, std::size_t raw_length,
                   simdjson::simdjson_result<std::string_view> result) {
    if (result.error() != simdjson::SUCCESS) {
      refuse_at(text_, begin - 1,
                "the string has an invalid escape or a lone surrogate; write a backslash as \\\\");
    }
    // Every escape is longer than what it stands for.
    if (result.value_unsafe().size() != raw_length)
      tape_.unescaped.emplace(begin, result.value_unsafe());
  }

  void visit(ondemand::value value, Tape::Entry entry, Packing packing, std::size_t depth) {
    const std::string_view token = value.raw_json_token();
    entry.begin = offset_of(token.data());
    if (entry.begin >= text_.size()) refuse_token(text_, text_.size());
    const auto index = static_cast<std::uint32_t>(tape_.entries.size());
    tape_.entries.push_back(entry);

    if (token.front() == '{' || token.front() == '[') {
      if (depth > limits::json_depth) {
        refuse_at(text_, entry.begin,
                  fmt::format("the JSON is nested deeper than this program's limit of {}",
                              limits::json_depth));
      }
      if (token.front() == '{') {
        visit_object(take(value.get_object()), index, depth);
      } else {
        visit_array(take(value.get_array()), index, packing, depth);
      }
      entry.end = trimmed(next_token());
    } else {
      entry.end = trimmed(offset_of(token.data() + token.size()));
      const std::string_view raw = text_.substr(entry.begin, entry.end - entry.begin);
      if (raw.front() == '"') {
        note_string(entry.begin + 1, raw.size() - 2, value.get_string());
      } else if (raw != "true" && raw != "false" && raw != "null" && !is_number(raw)) {
        refuse_token(text_, entry.begin);
      }
    }
    entry.after = static_cast<std::uint32_t>(tape_.entries.size());
    tape_.entries[index] = entry;
  }

  void visit_object(ondemand::object object, std::uint32_t index, std::size_t depth) {
    for (auto result : object) {
      ondemand::field field = take(std::move(result));
      const std::uint32_t begin = offset_of(field.key().raw());
      std::uint32_t end = begin;
      while (text_[end] != '"') end += text_[end] == '\\' ? 2U : 1U;
      note_string(begin, end - begin, field.unescaped_key());
      const bool packed =
          std::ranges::count(packed_keys_, tape_.string_at(text_, begin, end - begin)) != 0;
      visit(field.value(), {.label = begin, .key_length = end - begin},
            packed ? Packing::integers : Packing::none, depth + 1);
    }
    refuse_repeated_key(index);
  }

  void refuse_repeated_key(std::uint32_t object) {
    keys_.clear();
    for (std::uint32_t i = object + 1; i < tape_.entries.size(); i = tape_.entries[i].after) {
      const Tape::Entry& entry = tape_.entries[i];
      keys_.emplace_back(tape_.string_at(text_, entry.label, entry.key_length), entry.label);
    }
    std::ranges::sort(keys_);
    const auto first = std::ranges::adjacent_find(keys_, {}, &Key::first);
    if (first == keys_.end()) return;
    refuse_at(text_, std::next(first)->second - 1,
              fmt::format("the key \"{}\" occurs twice in one object; keep one",
                          report::shortened(first->first)));
  }

  void visit_array(ondemand::array array, std::uint32_t index, Packing packing, std::size_t depth) {
    std::uint32_t position = 0;
    if (packing == Packing::none) {
      for (auto element : array)
        visit(take(std::move(element)), {.label = position++}, packing, depth + 1);
      return;
    }
    std::int32_t* const first = packed_end();
    for (auto element : array) {
      ondemand::value value = take(std::move(element));
      if (!pack(value) &&
          (tape_.entries.size() == index + 1 || !pack_digits(value.raw_json_token())))
        visit(value, {.label = position}, Packing::none, depth + 1);
      ++position;
    }
    tape_.packed[index] = {first, packed_end_};
  }

  bool pack(ondemand::value& value) {
    std::int64_t integer = 0;
    if (value.get_int64().get(integer) != simdjson::SUCCESS ||
        !std::in_range<std::int32_t>(integer)) {
      return false;
    }
    *packed_end_++ = static_cast<std::int32_t>(integer);
    return true;
  }

  // The parser skips a value that is not read, but would take a string before a colon for a key.
  bool pack_digits(std::string_view token) {
    if (!token.starts_with('"') || *std::to_address(token.end()) == ':') return false;
    const auto [end, error] =
        std::from_chars(token.data() + 1, token.data() + token.size(), *packed_end_);
    if (error != std::errc() || *end != '"' ||
        token.find_first_not_of(" \t\r\n", static_cast<std::size_t>(end + 1 - token.data())) !=
            token.npos)
      return false;
    ++packed_end_;
    return true;
  }

  std::int32_t* packed_end() {
    if (packed_end_ == nullptr) {
      // An integer and what follows it take two characters at least, so this never has to grow.
      tape_.packed_storage = std::make_unique_for_overwrite<std::int32_t[]>(text_.size() / 2 + 1);
      packed_end_ = tape_.packed_storage.get();
    }
    return packed_end_;
  }

  using Key = std::pair<std::string_view, std::uint32_t>;

  std::string_view text_;
  std::span<const std::string_view> packed_keys_;
  ondemand::document& document_;
  Tape tape_;
  std::int32_t* packed_end_ = nullptr;
  std::vector<Key> keys_;
};

}  // namespace

Tape parse(std::string_view text, std::span<const std::string_view> packed_keys) {
  expect_container(text);
  ondemand::parser parser;
  ondemand::document document;
  const simdjson::error_code error =
      parser.iterate(text.data(), text.size(), text.size() + certifier::Blob::padding)
          .get(document);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) refuse_characters(text);
  return Walker(text, packed_keys, document).walk();
}

}  // namespace wai::json
