#pragma once

#include <string>
#include <string_view>

#include "bounds/interval.hpp"
#include "whg1/origin.hpp"

namespace wai::report {

// Appends JSON with no white space. The text is canonical when the caller gives an object's keys in
// byte order, writes integers with decimal(), and passes no control character.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  // `text` is valid UTF-8.
  JsonWriter& string(std::string_view text);
  // An integer as a string of digits.
  JsonWriter& decimal(const bounds::Number& value);
  // An integer as a JSON number, for one that cannot pass 2^53.
  JsonWriter& number(std::int64_t value) { return raw(std::to_string(value)); }
  JsonWriter& boolean(bool value) { return raw(value ? "true" : "false"); }
  JsonWriter& null() { return raw("null"); }
  // A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  // {"bits","hi","lo"}
  JsonWriter& interval(const bounds::Interval& value);
  // The member "origin", unless it is null.
  JsonWriter& origin(const whg1::ForeignOperator* op);
  // Those three members, for an object that has further ones.
  JsonWriter& interval_members(const bounds::Interval& value);

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void separate();

  std::string& out_;
  bool after_value_ = false;
};

}  // namespace wai::report
