#include "certifier/check/check.hpp"

#include <fmt/format.h>

#include "certifier/check/base.hpp"
#include "certifier/diff/diff.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/set/ignored.hpp"
#include "certifier/system/platform.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::counted;
using report::Finding;
using report::Outcome;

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
    Outcome& worst = subjects.emplace(finding.subject_name(), finding.outcome).first->second;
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

void drop_repeats(std::vector<Finding>& findings) {
  std::set<std::string> seen;
  std::erase_if(findings, [&](const Finding& one) {
    return !seen.insert(fmt::format("{}\n{}\n{}\n{}", one.subject_name(), one.file,
                                    one.pointer.value_or(""), one.message))
                .second;
  });
}

// What the outcome says nothing of, or rests on.
void add_notes(const Inventory& inventory, const std::vector<Pair>& pairs, const Gate& gate,
               report::Report& report) {
  std::vector<std::string> omitted;
  std::set<std::string> ignored(inventory.notes.begin(), inventory.notes.end());
  std::set<std::string> assumed;
  Omissions all;
  bool has_entry = false;
  for (const Pair& pair : pairs) {
    if (!pair.model || !pair.model->recomputed) continue;
    const Recomputed& own = *pair.model->recomputed;
    for (const std::string& note : omission_notes(own.omissions))
      omitted.push_back(pair.model->subject + ": " + note);
    append(all.operators, own.omissions.operators);
    ignored.insert(own.notes.begin(), own.notes.end());
    for (const Policies::Matched* one : gate.policies.entries_for(pair.model->files())) {
      has_entry = true;
      for (const std::string& name : one->entry.targets) {
        const audit::Target& target = gate.policies.targets().at(name);
        for (const std::string& assumption : target.assumptions)
          assumed.insert(target.name + ": " + assumption);
      }
    }
  }
  append(omitted, idle_type_notes(all, gate.options.left_out));
  report.add_notes(omissions_title, std::move(omitted));
  report.add_notes(ignored_title, {ignored.begin(), ignored.end()});
  report.add_notes("What the targets assume", {assumed.begin(), assumed.end()});
  report.add_notes("Policy", policy_notes(inventory, gate.policies));
  const bool has_open_cut = std::ranges::any_of(report.findings, [](const Finding& one) {
    return one.rule == not_imported_rule && one.outcome != Outcome::holds;
  });
  if (all.has_cut() && !has_open_cut)
    report.headline += fmt::format(", with {} left out", cut_types(all));
  if (!has_entry && !gate.policies.entries().empty() && report.outcome() == Outcome::holds)
    report.headline += fmt::format("; no entry of {} applies to them",
                                   gate.policies.entries().front().policy.file);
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

Updates updated(const CheckOptions& options, const Policies& policies, Files& files) {
  refuse_pipes(options);
  Inventory inventory = take_inventory(options, policies, files);
  Examiner examiner(options, files);
  const std::vector<Pair> pairs = pair_up(inventory, examiner);
  return update(inventory, pairs, {options, policies, examiner, files},
                Writing::also_what_is_stale);
}

report::Report check_under(const Policies& policies, const CheckOptions& options, Files& files) {
  const Updates updates = options.update ? updated(options, policies, files) : Updates{};
  // What an update wrote is found, paired and judged like anything else.
  Inventory inventory = take_inventory(options, policies, files);
  Examiner examiner(options, files);
  const Gate gate{options, policies, examiner, files};
  const std::vector<Pair> pairs = pair_up(inventory, examiner);
  std::vector<std::vector<Finding>> judged(pairs.size());
  for_each_in_parallel(pairs.size(), [&](std::size_t i) { judged[i] = judge(pairs[i], gate); });
  judged.insert(judged.begin(),
                {updates.refused, judge_entries(pairs, policies), judge_search(inventory)});
  if (inventory.staging) judged.push_back(judge_staging(*inventory.staging, pairs, policies));
  SinceBase since = options.base ? compare_with_base(pairs, gate) : SinceBase();
  judged.push_back(std::move(since.findings));

  report::Report report{.command = "check"};
  for (auto& findings : judged) append(report.findings, std::move(findings));
  drop_repeats(report.findings);
  const Outcome outcome = report.outcome();
  report.headline =
      fmt::format("{}: {}", name_of(outcome),
                  outcome == Outcome::holds ? what_holds(pairs) : tally(report.findings));
  add_notes(inventory, pairs, gate, report);
  if (outcome != Outcome::holds)
    report.headline += "; " + worst_in_brief(report.findings, diff::rules::profile_lost);
  if (outcome == Outcome::holds && options.base) report.headline += "; " + since.summary;

  if (const std::size_t audits = count_conditions(report.findings, audit::rules::target);
      audits != 0 && outcome == Outcome::holds)
    report.headline +=
        fmt::format("; {} only on conditions that this report names",
                    audits == 1 ? "1 audit holds" : fmt::format("{} audits hold", audits));
  if (const std::size_t places = count_conditions(report.findings, rules::policy_loosened))
    report.headline += "; the policy was loosened in " + counted(places, "place");
  if (const std::size_t targets = count_conditions(report.findings, rules::target_changed))
    report.headline += fmt::format("; {} changed", counted(targets, "target file"));
  const auto is_about_sums = [](const Pair& pair) {
    return std::ranges::any_of(lowerings(), [&](const Lowering& row) {
      return row.claims_only_sums &&
             (pair.model ? row.lone_member == pair.model->kind
                         : pair.certificate->stated("lowering") == row.name);
    });
  };
  if (std::ranges::any_of(pairs, is_about_sums))
    report.headline +=
        "; of an ONNX model only the integer sums are claimed, since ONNX leaves the rest to "
        "floating point";
  if (!since.table.rows.empty()) report.sections.push_back(std::move(since.table));
  if (options.update) add_updates(updates, report);
  return report;
}

}  // namespace

report::Report check(const CheckOptions& options, Files& files) {
  std::optional<Policies> policies;
  try {
    policies.emplace(options, files);
  } catch (const Refusal& refusal) {
    // Without it we know neither what to leave out nor what to require.
    return {.command = "check",
            .headline = fmt::format(
                "error: nothing was verified, because the policy {} cannot be used", refusal.file),
            .findings = {report::finding_of(refusal, rules::policy)}};
  }
  return check_under(*policies, options, files);
}

}  // namespace wai::certifier
