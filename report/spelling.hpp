// Words in lists and suggestions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wai::report {

// The known word that `word` is probably a slip for: one that differs in case, in '-' and '_', or
// in a letter or, if it is long, in two.
std::optional<std::string_view> near_miss(std::string_view word,
                                          std::span<const std::string_view> known);

// "; did you mean X?" for the nearest known word, or nothing if none is at all close.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

// "a, b, c"
std::string listed(std::span<const std::string_view> words);

// ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace wai::report
