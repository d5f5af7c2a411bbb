#include "report/render/excerpt.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "report/printable.hpp"

namespace wai::report {
namespace {

constexpr std::size_t longest_value_shown = 160;

void keep_the_worst(Subject& subject) {
  std::vector<const Finding*>& shown = subject.shown;
  std::ranges::stable_sort(shown, std::greater(), &Finding::outcome);
  subject.outcome = shown.front()->outcome;
  subject.left_out = shown.size() - std::min(shown.size(), findings_shown_per_subject);
  shown.resize(shown.size() - subject.left_out);
  std::ranges::sort(shown);
  for (const Finding* finding : shown) {
    if (!finding->remedy.empty() && std::ranges::count(subject.remedies, finding->remedy) == 0) {
      subject.remedies.emplace_back(finding->remedy);
    }
  }
}

}  // namespace

std::vector<Subject> subjects_of(const Report& report) {
  std::vector<Subject> subjects;
  std::map<std::string_view, std::size_t> positions;
  for (const Finding& finding : report.findings) {
    const std::string_view name = finding.subject.empty() ? finding.file : finding.subject;
    const auto [position, is_new] = positions.emplace(name, subjects.size());
    if (is_new) subjects.push_back({.name = name});
    subjects[position->second].shown.push_back(&finding);
  }
  for (Subject& subject : subjects) keep_the_worst(subject);
  return subjects;
}

Excerpt excerpt_of(const Report& report) {
  Excerpt excerpt;
  std::map<Outcome, std::size_t> counts;
  std::vector<Subject> subjects = subjects_of(report);
  std::ranges::stable_sort(subjects, std::greater(), &Subject::outcome);
  for (Subject& subject : subjects) {
    if (++counts[subject.outcome] <= subjects_shown_per_outcome) {
      excerpt.subjects.push_back(std::move(subject));
    }
  }
  for (const auto& [outcome, count] : counts) {
    if (count <= subjects_shown_per_outcome) continue;
    excerpt.rest.push_back(fmt::format("… and {} with the outcome {}; --format json has them all",
                                       counted(count - subjects_shown_per_outcome, "more subject"),
                                       name_of(outcome)));
  }
  return excerpt;
}

std::string left_out_sentence(const Subject& subject) {
  return fmt::format("… and {}; --format json has them all",
                     counted(subject.left_out, "more finding"));
}

std::string details_of(const Finding& finding) {
  std::string details;
  const auto add = [&](std::string_view label, std::string_view value) {
    details += fmt::format("{}{} {}", details.empty() ? "" : ", ", label, value);
  };
  const auto is_news = [&](const std::optional<std::string>& value) {
    return value && finding.message.find(*value) == std::string::npos;
  };
  const bool has_place =
      finding.outcome != Outcome::holds && finding.pointer && !finding.pointer->empty();
  if (has_place) add("at", shortened(*finding.pointer, longest_value_shown));
  const auto is_quoted = [&](const std::optional<std::string>& value) {
    return value && (finding.message.find(' ' + *value + ' ') != std::string::npos ||
                     finding.message.find(' ' + *value + ';') != std::string::npos ||
                     finding.message.ends_with(' ' + *value));
  };
  const bool says_both = is_quoted(finding.expected) && is_quoted(finding.actual);
  if ((has_place && !says_both) || is_news(finding.expected) || is_news(finding.actual)) {
    if (finding.expected) add("expected", shortened(*finding.expected, longest_value_shown));
    if (finding.actual) add("found", shortened(*finding.actual, longest_value_shown));
  }
  if (is_news(finding.witness)) add("witness", *finding.witness);
  return details;
}

std::vector<std::string> lines_of(const Finding& finding) {
  std::vector<std::string> lines{finding.message};
  if (std::string details = details_of(finding); !details.empty()) {
    lines.push_back(std::move(details));
  }
  if (!finding.remedy.empty()) lines.push_back(finding.remedy);
  return lines;
}

std::string_view plain_path(const Finding& finding) {
  std::string_view path = finding.file;
  while (path.starts_with("./")) path.remove_prefix(2);
  return path;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::string markup_text(std::string_view text) {
  std::string out = replaced(printable(text), "&", "&amp;");
  out = replaced(replaced(out, "<", "&lt;"), ">", "&gt;");
  return replaced(replaced(out, "\"", "&quot;"), "'", "&#39;");
}

}  // namespace wai::report
