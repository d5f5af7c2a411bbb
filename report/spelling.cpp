#include "report/spelling.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace wai::report {
namespace {

std::string bare(std::string_view word) {
  std::string letters = lower_case(word);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return letters;
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = table[i][j];
      best = std::max(i, j);
      if (i == 0 || j == 0) continue;
      best = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                       table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0U : 1U)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, table[i - 2][j - 2] + 1);
      }
    }
  }
  return table.back().back();
}

std::optional<std::string_view> nearest(std::string_view word,
                                        std::span<const std::string_view> known,
                                        std::size_t (*slips_allowed)(std::size_t length)) {
  const std::string letters = bare(word);
  std::optional<std::string_view> best;
  std::size_t best_distance = 0;
  for (const std::string_view candidate : known) {
    const std::string wanted = bare(candidate);
    const std::size_t allowed = slips_allowed(wanted.size());
    if (letters.size() > wanted.size() + allowed) continue;
    const std::size_t distance = edit_distance(letters, wanted);
    if (distance <= allowed && (!best || distance < best_distance)) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace

std::optional<std::string_view> near_miss(std::string_view word,
                                          std::span<const std::string_view> known) {
  return nearest(word, known,
                 [](std::size_t length) { return std::min<std::size_t>(length / 4, 2); });
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  const auto best = nearest(word, known, [](std::size_t length) { return length / 2; });
  return best ? "; did you mean " + std::string(*best) + "?" : "";
}

std::string listed(std::span<const std::string_view> words) {
  return fmt::to_string(fmt::join(words, ", "));
}

std::string lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

}  // namespace wai::report
