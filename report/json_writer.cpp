#include "report/json_writer.hpp"

#include <fmt/core.h>

namespace wai::report {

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
  string(name);
  out_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20; };
  const auto needs_escape = [&](char c) { return c == '"' || c == '\\' || is_control(c); };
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

JsonWriter& JsonWriter::interval_members(const bounds::Interval& value) {
  key("bits").decimal(value.bits().value);
  key("hi").decimal(value.hi);
  return key("lo").decimal(value.lo);
}

}  // namespace wai::report
