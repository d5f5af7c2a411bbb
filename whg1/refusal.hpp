#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace wai {

// The standard's reasons to refuse a load or a decode.
enum class Code : std::uint8_t { model_mismatch, too_large, geometry_mismatch, field_range };

std::string_view name_of(Code code);

// An input that cannot be accepted. It has a code only where the standard refuses it too.
class Refusal : public std::exception {
 public:
  Refusal(std::optional<Code> code, std::string place, std::string reason);
  explicit Refusal(std::string reason);

  // The innermost caller that knows a file names it; later ones change nothing.
  Refusal in_file(std::string_view file) const;
  // Puts a wider place, such as a section or a role, before the present one.
  Refusal within(std::string_view outer_place) const;
  Refusal with_code(Code code) const;

  const std::optional<Code>& code() const { return code_; }
  const std::string& file() const { return file_; }
  const std::string& place() const { return place_; }
  const std::string& reason() const { return reason_; }

  // "code: place: reason", without the parts that are absent.
  std::string detail() const;
  // "file: code: place: reason".
  std::string message() const;
  const char* what() const noexcept override { return reason_.c_str(); }

 private:
  std::optional<Code> code_;
  std::string file_;
  std::string place_;
  std::string reason_;
};

// A fault of this program, never of its input.
class Bug : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace wai
