#include "report/render/excerpt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "report/printable.hpp"

namespace wai::report {
namespace {

constexpr std::size_t longest_pointer_shown = 160;

void keep_the_worst(Subject& subject) {
  std::vector<const Finding*>& shown = subject.shown;
  std::ranges::stable_sort(shown, std::greater(), rank_of);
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
    if (finding.is_detail) continue;
    const std::string_view name = finding.subject_name();
    const auto [position, is_new] = positions.emplace(name, subjects.size());
    if (is_new) subjects.push_back({name, finding.outcome});
    subjects[position->second].shown.push_back(&finding);
  }
  for (Subject& subject : subjects) keep_the_worst(subject);
  return subjects;
}

Excerpt excerpt_of(const Report& report) {
  Excerpt excerpt;
  std::map<Outcome, std::size_t> counts;
  std::vector<Subject> subjects = subjects_of(report);
  std::ranges::stable_sort(subjects, std::greater(),
                           [](const Subject& one) { return rank_of(one.worst()); });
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

std::string left_out_sentence(std::size_t findings) {
  return fmt::format("… and {}; --format json has them all", counted(findings, "more finding"));
}

std::string details_of(const Finding& finding) {
  if (finding.outcome == Outcome::holds || finding.pointer.value_or("").empty()) return "";
  return "at " + shortened(*finding.pointer, longest_pointer_shown);
}

std::vector<std::string> lines_of(const Finding& finding) {
  std::vector<std::string> lines{finding.message};
  if (std::string details = details_of(finding); !details.empty()) {
    lines.push_back(std::move(details));
  }
  if (!finding.remedy.empty()) lines.push_back(finding.remedy);
  return lines;
}

std::vector<std::string> essential_lines(const Report& report) {
  std::vector<std::string> lines;
  for (const Section& section : report.sections) {
    if (!section.is_in_every_format) continue;
    for (const std::string& line : section.lines) lines.push_back(section.title + ": " + line);
  }
  return lines;
}

std::string markup_text(std::string_view text) {
  std::string out = replaced(printable(text), "&", "&amp;");
  out = replaced(replaced(out, "<", "&lt;"), ">", "&gt;");
  return replaced(replaced(out, "\"", "&quot;"), "'", "&#39;");
}

}  // namespace wai::report
