#include "certifier/check/check.hpp"

#include <fmt/format.h>

#include "certifier/check/gate.hpp"
#include "certifier/system/platform.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::counted;
using report::Finding;
using report::Outcome;

std::vector<Finding> findings_of_search(const Inventory& inventory) {
  std::vector<Finding> findings;
  for (const Refusal& refusal : inventory.unreadable)
    findings.push_back(report::finding_of(refusal, rules::unreadable));
  for (const Path& path : inventory.empty_paths) {
    findings.push_back(
        {.rule = rules::nothing_to_check,
         .outcome = Outcome::error,
         .file = argument_name(path),
         .message = "it holds no model and no certificate, so nothing was verified",
         .remedy = inventory.possible_partners.empty()
                       ? "name the folder that holds them; dot folders and --exclude are left out"
                       : "a .tflite file counts only once it has a certificate; to write one: "
                         "wai-certify check " +
                             report::shell_word(inventory.possible_partners.front().path.string()) +
                             " --update"});
  }
  for (const FoundFile& stray : inventory.strays) {
    findings.push_back(
        {.rule = rules::missing_certificate,
         .outcome = Outcome::undetermined,
         .file = stray.path.string(),
         .message = "it is a network that no set.json names, so nothing was verified of it",
         .remedy = "name it in a set.json, give --capability, or leave it out: --exclude " +
                   report::shell_word(stray.name)});
  }
  return findings;
}

std::string what_holds(const std::vector<Pair>& pairs) {
  std::size_t sets = 0;
  std::size_t graphs = 0;
  for (const Pair& pair : pairs) {
    if (!pair.model) continue;
    ++sets;
    graphs += pair.model->recomputed->certificate.roles.size();
  }
  const std::size_t alone = pairs.size() - sets;
  std::string text = sets == 0 ? ""
                               : fmt::format("{} and {} recomputed and verified",
                                             counted(sets, "set"), counted(graphs, "graph"));
  if (alone == 0) return text;
  return fmt::format("{}{}{} consistent; {} bounds were not recomputed", text,
                     text.empty() ? "" : "; ", counted(alone, "certificate"),
                     alone == 1 ? "its" : "their");
}

std::string tally(const std::vector<Finding>& findings) {
  std::map<std::string_view, Outcome> subjects;
  for (const Finding& finding : findings) {
    Outcome& worst =
        subjects.emplace(finding.subject.empty() ? finding.file : finding.subject, finding.outcome)
            .first->second;
    worst = std::max(worst, finding.outcome);
  }

  std::string text;
  for (const Outcome outcome :
       {Outcome::error, Outcome::fails, Outcome::undetermined, Outcome::holds}) {
    const auto count =
        std::ranges::count_if(subjects, [&](const auto& one) { return one.second == outcome; });
    if (count != 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count,
                          outcome.choose("holding", "undetermined", "failing", "in error"));
  }
  return text;
}

void add_omissions(const std::vector<Pair>& pairs, const LeftOutTypes& left_out,
                   report::Report& report) {
  report::Section section{.title = std::string(omissions_title), .is_in_every_format = true};
  Omissions all;
  for (const Pair& pair : pairs) {
    if (!pair.model || !pair.model->recomputed) continue;
    const Omissions& own = pair.model->recomputed->omissions;
    for (const std::string& note : omission_notes(own))
      section.lines.push_back(pair.model->subject + ": " + note);
    append(all.operators, own.operators);
  }
  append(section.lines, idle_type_notes(all, left_out));
  if (!section.lines.empty()) report.sections.push_back(std::move(section));
  if (all.has_cut() && flags_to_leave_out(all, left_out).empty())
    report.headline += fmt::format(", with {} left out", cut_types(all));
}

// An update reads everything twice.
void refuse_pipes(const CheckOptions& options) {
  std::vector<Path> paths = options.paths;
  if (options.model) paths.push_back(*options.model);
  for (const Path& path : paths) {
    if (std::error_code error; path == "-" || is_fifo(path, error)) {
      throw Refusal("--update needs files, and this is a pipe").in_file(argument_name(path));
    }
  }
}

void add_updates(const Updates& updates, report::Report& report) {
  report::Section section{"Updated", updates.worse};
  section.lines.insert(section.lines.end(), updates.changes.begin(), updates.changes.end());
  if (section.lines.empty()) section.lines.emplace_back("no file was changed");
  report.sections.push_back(std::move(section));
  report.headline =
      fmt::format("{} updated; {}", counted(updates.changes.size(), "file"), report.headline);
  if (updates.worse.empty()) return;
  report.headline = fmt::format(
      "{}{}; {}", updates.worse.front(),
      updates.worse.size() == 1 ? "" : fmt::format(" (and {} more)", updates.worse.size() - 1),
      report.headline);
}

}  // namespace

report::Report check(const CheckOptions& options, Files& files) {
  if (options.update) refuse_pipes(options);
  const Updates updates = options.update ? update(options, files) : Updates{};
  // What an update wrote is found, paired and judged like anything else.
  Inventory inventory = take_inventory(options, files);
  Examiner examiner(options, files);
  const std::vector<Pair> pairs = pair_up(inventory, examiner);
  std::vector<std::vector<Finding>> judged(pairs.size());
  for_each_in_parallel(pairs.size(),
                       [&](std::size_t i) { judged[i] = judge(pairs[i], options, examiner); });
  judged.insert(judged.begin(), {updates.refused, findings_of_search(inventory)});

  report::Report report{.command = "check"};
  for (auto& findings : judged) append(report.findings, std::move(findings));
  const Outcome outcome = report.outcome();
  report.headline =
      fmt::format("{}: {}", name_of(outcome),
                  outcome == Outcome::holds ? what_holds(pairs) : tally(report.findings));
  add_omissions(pairs, options.left_out, report);
  if (options.update) add_updates(updates, report);
  return report;
}

}  // namespace wai::certifier
