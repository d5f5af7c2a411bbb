#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

// Escaping can make two names alike, and a CI service keeps one case of each name.
std::string unique_name(std::string_view subject, std::set<std::string>& taken) {
  std::string name = markup_text(subject);
  for (std::size_t n = 2; !taken.insert(name).second; ++n) {
    name = fmt::format("{} ({})", markup_text(subject), n);
  }
  return name;
}

std::string body_of(const Subject& subject) {
  std::string body;
  for (const Finding* finding : subject.shown) {
    body += fmt::format("{}: {}\n", name_of(finding->outcome), markup_text(finding->message));
    const std::string details = details_of(*finding);
    if (!details.empty()) body += "  " + markup_text(details) + '\n';
  }
  if (subject.left_out != 0) body += left_out_sentence(subject.left_out) + '\n';
  for (const std::string_view remedy : subject.remedies) body += markup_text(remedy) + '\n';
  return body;
}

// What is undetermined is a failure too: a skipped case would show as green.
std::string case_of(const Subject& subject, std::string_view suite, std::string_view name,
                    const Rendering& how) {
  const Finding& worst = *subject.worst();
  std::string out = fmt::format("    <testcase classname=\"{}\" name=\"{}\" file=\"{}\">\n", suite,
                                name, markup_text(how.repository_path(worst.file)));
  if (subject.outcome == Outcome::holds) {
    out += fmt::format("      <system-out>{}</system-out>\n", body_of(subject));
  } else {
    out += fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
                       subject.outcome == Outcome::error ? "error" : "failure", worst.rule.name,
                       markup_text(worst.message), body_of(subject));
  }
  return out + "    </testcase>\n";
}

}  // namespace

std::string render_junit(const Report& report, const Rendering& how) {
  std::vector<Subject> subjects = subjects_of(report);
  const Finding nothing{
      .rule = {"nothing-checked", ""}, .outcome = Outcome::error, .message = report.headline};
  if (subjects.empty()) subjects.push_back({report.command, Outcome::error, {&nothing}});

  const auto count = [&](Outcome outcome) {
    return std::ranges::count(subjects, outcome, &Subject::outcome);
  };
  const std::string suite = markup_text("wai-certify." + report.command);
  const std::string totals =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}")", suite, subjects.size(),
                  count(Outcome::fails) + count(Outcome::undetermined), count(Outcome::error));
  std::string out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  out += fmt::format("<testsuites {0}>\n  <testsuite {0} skipped=\"0\">\n", totals);
  std::set<std::string> names;
  for (const Subject& subject : subjects) {
    out += case_of(subject, suite, unique_name(subject.name, names), how);
  }
  out += "    <system-out>" + markup_text(report.headline) + '\n';
  for (const std::string& line : essential_lines(report)) out += markup_text(line) + '\n';
  return out + "</system-out>\n  </testsuite>\n</testsuites>\n";
}

}  // namespace wai::report
