#include "certifier/json/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "certifier/bytes/limits.hpp"
#include "report/printable.hpp"

namespace wai::json {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::size_t none = std::string_view::npos;

// A comment can be glued to the token before it, as in 1/*...*/.
std::size_t comment_in_token(std::string_view text, std::size_t offset) {
  const std::size_t stop = text.find_first_of("/#,:[]{}\" \t\r\n", offset);
  return stop != none && !comment_hint(text, stop).empty() ? stop : none;
}

}  // namespace

Position position_after(std::string_view text, Position start) {
  const auto starts_character = [](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
  };
  const auto breaks = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  const auto characters = static_cast<std::size_t>(
      std::ranges::count_if(text.substr(text.rfind('\n') + 1), starts_character));
  return {start.line + breaks, (breaks == 0 ? start.column : 1) + characters};
}

std::size_t find_conflict_marker(std::string_view text) {
  constexpr std::array<std::string_view, 4> markers{"<<<<<<<", "|||||||", "=======", ">>>>>>>"};
  for (std::size_t line = 0; line < text.size();
       line = std::min(text.find('\n', line), text.size()) + 1) {
    if (std::ranges::count(markers, text.substr(line, markers.front().size())) != 0) return line;
  }
  return none;
}

void check_size(std::size_t bytes) {
  if (bytes <= certifier::limits::json_bytes) return;
  throw Refusal(fmt::format("it is larger than this program's limit of {} GiB for JSON",
                            certifier::limits::json_bytes >> 30U));
}

void expect_container(std::string_view text) {
  const std::size_t first = text.find_first_not_of(spaces);
  if (first == none)
    throw Refusal("it is empty where JSON is expected; fetch or write the file again");
  if (text[first] != '{' && text[first] != '[') {
    const std::string hint = comment_hint(text, first);
    refuse_at(text, first,
              hint.empty() ? "this is not a JSON object" : "this is not valid JSON" + hint);
  }
}

void refuse_at(std::string_view text, std::size_t offset, std::string reason) {
  if (const std::size_t marker = find_conflict_marker(text); marker != none) {
    offset = marker;
    reason = "the file has the conflict markers of a merge; resolve the conflict";
  }
  throw Refusal(std::move(reason)).at("", position_after(text.substr(0, offset)));
}

void refuse_token(std::string_view text, std::size_t offset) {
  const bool in_last_word = text.find_first_of(",:[]{}", offset) == none;
  if (const std::size_t comment = comment_in_token(text, offset); comment != none) {
    refuse_at(text, comment, "this is not valid JSON" + comment_hint(text, comment));
  }
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (!text.substr(offset).starts_with(word)) continue;
    refuse_at(text, offset, "JSON has no NaN or Infinity; write an integer in its place");
  }
  if (in_last_word) {
    refuse_at(text, text.size(),
              "the JSON ends too early; the file is cut off, so fetch or write it again");
  }
  const std::size_t previous = offset == 0 ? none : text.find_last_not_of(spaces, offset - 1);
  if (previous != none && text[previous] == ',' && (text[offset] == '}' || text[offset] == ']')) {
    refuse_at(text, previous, "JSON allows no trailing comma; remove it");
  }
  refuse_at(text, offset,
            "this is not valid JSON; look for a missing comma, colon, quote or bracket, or a "
            "misspelt value");
}

void refuse_characters(std::string_view text) {
  if (const std::size_t bad = report::find_invalid_utf8(text); bad != none) {
    refuse_at(text, bad, "the text is not valid UTF-8; save the file as UTF-8");
  }
  std::size_t opening = none;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      opening = opening == none ? i : none;
    } else if (opening == none) {
      if (!comment_hint(text, i).empty()) refuse_token(text, i);
    } else if (text[i] == '\\') {
      ++i;
    } else if (static_cast<unsigned char>(text[i]) < 0x20) {
      refuse_at(text, i,
                "a string holds a line break or another control character; close the string, or "
                "escape the character");
    }
  }
  refuse_token(text, text.size());
}

std::string comment_hint(std::string_view text, std::size_t offset) {
  const std::string_view rest = text.substr(offset);
  const bool comment = rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#');
  return comment ? ": JSON allows no comment; remove it" : "";
}

}  // namespace wai::json
