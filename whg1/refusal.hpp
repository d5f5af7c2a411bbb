#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace wai {

// The standard's reasons to refuse a load or a decode.
enum class Code : std::uint8_t { model_mismatch, too_large, geometry_mismatch, field_range };

std::string_view name_of(Code code);

// A place in a text. Both count from 1, and the column counts characters.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;

  // "line 3, column 14"
  std::string words() const;
};

// An input that cannot be accepted. It has a code only where the standard refuses it too.
struct Refusal : std::exception {
  Refusal(std::optional<Code> standard_code, std::string where, std::string why)
      : code(standard_code), place(std::move(where)), reason(std::move(why)) {}
  explicit Refusal(std::string why) : reason(std::move(why)) {}

  std::optional<Code> code;
  std::string file;
  std::string place;    // in words, such as "node 3 (conv), byte 1208"
  std::string pointer;  // in a JSON file, by RFC 6901
  std::optional<Position> position;
  std::string reason;

  // The innermost caller that knows a file names it; later ones change nothing.
  Refusal in_file(std::string_view name) const;
  // Puts a wider place, such as a section or a role, before the present one.
  Refusal within(std::string_view outer_place) const;
  Refusal with_code(Code standard_code) const;
  Refusal at(std::string json_pointer, std::optional<Position> in_text = {}) const;

  // "code: place: reason", without the parts that are absent.
  std::string detail() const;
  // "file: code: place: reason"
  std::string message() const { return file.empty() ? detail() : file + ": " + detail(); }
  const char* what() const noexcept override { return reason.c_str(); }
};

// A fault of this program, never of its input.
class Bug : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace wai
