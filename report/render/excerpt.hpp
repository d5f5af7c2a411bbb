// What the formats for people share: findings by subject, the first few shown and the rest counted.
#pragma once

#include "report/report.hpp"

namespace wai::report {

constexpr std::size_t findings_shown_per_subject = 8;
constexpr std::size_t subjects_shown_per_outcome = 100;

// For a choice of the findings to show: the worst, and of those that hold, the conditions.
inline std::pair<Outcome, bool> rank_of(const Finding* finding) {
  return {finding->outcome, finding->is_condition};
}

// A format that leaves out passes still shows this one.
inline bool needs_attention(const Finding* finding) {
  return finding->outcome != Outcome::holds || finding->is_condition;
}

// One subject. Its pointers are into the report.
struct Subject {
  std::string_view name;
  Outcome outcome;
  // In the report's order. A finding is left out only after every better one is.
  std::vector<const Finding*> shown{};
  std::size_t left_out = 0;
  // Each once.
  std::vector<std::string_view> remedies{};

  const Finding* worst() const { return *std::ranges::max_element(shown, {}, rank_of); }
};

// Every subject, in the order of its first finding.
std::vector<Subject> subjects_of(const Report& report);

struct Excerpt {
  std::vector<Subject> subjects;  // the worst first
  // Sentences that count the subjects left out.
  std::vector<std::string> rest;
};

Excerpt excerpt_of(const Report& report);

// "… and 12 more findings; --format json has them all"
std::string left_out_sentence(std::size_t findings);

// The finding's place in a JSON file, as one line. It may be empty.
std::string details_of(const Finding& finding);

// The message, the details and the remedy, as lines.
std::vector<std::string> lines_of(const Finding& finding);

// What a format that has no sections must still say.
std::vector<std::string> essential_lines(const Report& report);

// Printable, and safe as the content or a quoted attribute of an XML or HTML element.
std::string markup_text(std::string_view text);

}  // namespace wai::report
