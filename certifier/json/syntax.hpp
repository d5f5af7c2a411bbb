// The words for a text that is not JSON. No message quotes the text, which may be any file on the
// machine.
#pragma once

#include <string>
#include <string_view>

#include "whg1/refusal.hpp"

namespace wai::json {

constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

// Where the text ends, if it starts at `start`.
Position position_after(std::string_view text, Position start = {});

// Where the first line starts that Git wrote to mark a conflict, or npos. Valid JSON has none.
std::size_t find_conflict_marker(std::string_view text);

// Refuses a JSON file of more bytes than the limit.
void check_size(std::size_t bytes);

// Refuses a text that does not start with '{' or '['.
void expect_container(std::string_view text);

[[noreturn]] void refuse_at(std::string_view text, std::size_t offset, std::string reason);
// For a token that cannot stand at `offset`.
[[noreturn]] void refuse_token(std::string_view text, std::size_t offset);
// For bad UTF-8, a bad string or a bad end, which simdjson reports without a place.
[[noreturn]] void refuse_characters(std::string_view text);

// Advice to add if a comment starts at `offset`.
std::string comment_hint(std::string_view text, std::size_t offset);

}  // namespace wai::json
