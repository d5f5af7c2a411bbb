#include "report/printable.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace wai::report {
namespace {

namespace utf = boost::locale::utf;

constexpr std::string_view bare_role = "graph";

struct Character {
  utf::code_point code;
  std::size_t length;
  bool valid;
};

Character first_character(std::string_view text) {
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete) {
    return {static_cast<unsigned char>(text.front()), 1, false};
  }
  return {code, static_cast<std::size_t>(next - text.data()), true};
}

// U+FFFE and U+FFFF are here because XML cannot hold them.
bool is_invisible(utf::code_point code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x61C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

std::string escaped(std::string_view text, bool (*needs_escape)(utf::code_point)) {
  std::string out;
  while (!text.empty()) {
    const auto [code, length, valid] = first_character(text);
    if (valid && !needs_escape(code)) {
      out += text.substr(0, length);
    } else {
      out += length == 1 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(length);
  }
  return out;
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, is_invisible); }

std::string valid_utf8(std::string_view text) {
  return escaped(text, [](utf::code_point) { return false; });
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    const Character character = first_character(text.substr(offset));
    if (!character.valid) return offset;
    offset += character.length;
  }
  return std::string_view::npos;
}

std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && utf::utf_traits<char>::is_trail(text[most])) --most;
  return std::string(text.substr(0, most)) + "…";
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  return boost::algorithm::replace_all_copy(std::string(text), from, to);
}

std::string graph_words(std::string_view role) {
  return role == bare_role ? "the graph" : fmt::format("graph {}", role);
}

std::string in_graph(std::string_view role, std::string_view place) {
  return role == bare_role ? std::string(place) : fmt::format("graph {}, {}", role, place);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string with_bits(const bounds::Number& value) {
  return fmt::format("{} ({} bits)", value.decimal(), value.bits().value);
}
std::string with_bits(const bounds::Interval& range) {
  return fmt::format("{} ({} bits)", to_text(range), range.bits().value);
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string_view::npos)
    return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace wai::report
