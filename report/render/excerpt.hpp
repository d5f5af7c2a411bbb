// What the formats for people share: findings by subject, the first few shown and the rest counted.
#pragma once

#include "report/report.hpp"

namespace wai::report {

constexpr std::size_t findings_shown_per_subject = 8;
constexpr std::size_t subjects_shown_per_outcome = 100;

// One subject. Its pointers are into the report.
struct Subject {
  std::string_view name;
  Outcome outcome;
  // In the report's order. A finding is left out only after every better one is.
  std::vector<const Finding*> shown{};
  std::size_t left_out = 0;
  // Each once.
  std::vector<std::string_view> remedies{};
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
std::string left_out_sentence(const Subject& subject);

// The finding's place in a JSON file, as one line. It may be empty.
std::string details_of(const Finding& finding);

// The message, the details and the remedy, as lines.
std::vector<std::string> lines_of(const Finding& finding);

// What a format that has no sections must still say.
std::vector<std::string> essential_lines(const Report& report);

// The finding's file as a CI service wants it, with no "./" in front.
std::string_view plain_path(const Finding& finding);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// Printable, and safe as the content or a quoted attribute of an XML or HTML element.
std::string markup_text(std::string_view text);

}  // namespace wai::report
