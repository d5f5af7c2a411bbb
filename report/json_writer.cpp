#include "report/json_writer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::report {

namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20; }
bool needs_escape(char c) { return c == '"' || c == '\\' || is_control(c); }

std::optional<std::int64_t> word_of(const bounds::Number& value) {
  if (!value.is_small() || !any_int64.holds(value.small())) return std::nullopt;
  return static_cast<std::int64_t>(value.small());
}

// One token with its punctuation, put together here because each append to a string is slow.
class Token {
 public:
  static constexpr std::size_t most_content = 60;

  explicit Token(bool after_value) {
    if (after_value) add(',');
    add('"');
  }

  void add(char c) { characters_[size_++] = c; }

  // False if the text is long or needs an escape.
  bool add_plain(std::string_view text) {
    if (text.size() > most_content) return false;
    char* next = &characters_[size_];
    for (const char c : text) {
      if (needs_escape(c)) return false;
      *next++ = c;
    }
    size_ += text.size();
    return true;
  }

  std::string_view text() const { return {characters_.data(), size_}; }

 private:
  std::array<char, most_content + 4> characters_;
  std::size_t size_ = 0;
};

}  // namespace

void JsonWriter::separate() {
  if (after_value_) out_ += ',';
  after_value_ = true;
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  out_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  if (Token token(after_value_); token.add_plain(name)) {
    token.add('"');
    token.add(':');
    out_ += token.text();
  } else {
    string(name);
    out_ += ':';
  }
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::decimal(const bounds::Number& value) {
  const auto word = word_of(value);
  if (!word) return string(value.decimal());
  const fmt::format_int digits(*word);
  return string({digits.data(), digits.size()});
}

JsonWriter& JsonWriter::string(std::string_view text) {
  if (Token token(after_value_); token.add_plain(text)) {
    token.add('"');
    out_ += token.text();
    after_value_ = true;
    return *this;
  }
  separate();
  out_ += '"';
  for (;;) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    out_ += text.substr(0, plain);
    if (plain == text.size()) break;
    const char c = text[plain];
    out_ += is_control(c) ? fmt::format("\\u{:04x}", int{c}) : std::string{'\\', c};
    text.remove_prefix(plain + 1);
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  out_ += json;
  return *this;
}

JsonWriter& JsonWriter::interval(const bounds::Interval& value) {
  return begin_object().interval_members(value).end_object();
}

JsonWriter& JsonWriter::origin(const whg1::ForeignOperator* op) {
  if (op == nullptr) return *this;
  key("origin").begin_object().key("operator").number(op->position).key("type").string(op->type);
  return key("name").string(valid_utf8(op->name)).end_object();
}

JsonWriter& JsonWriter::interval_members(const bounds::Interval& value) {
  // Intervals are most of a certificate, so the usual one is written in one piece.
  if (const auto hi = word_of(value.hi), lo = word_of(value.lo); hi && lo) {
    std::array<char, 80> text{};
    char* const end = fmt::format_to(text.data(), FMT_COMPILE(R"("bits":"{}","hi":"{}","lo":"{}")"),
                                     value.bits().value, *hi, *lo);
    return raw({text.data(), end});
  }
  key("bits").decimal(value.bits().value);
  key("hi").decimal(value.hi);
  return key("lo").decimal(value.lo);
}

}  // namespace wai::report
