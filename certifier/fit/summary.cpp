#include "certifier/fit/summary.hpp"

#include <fmt/format.h>

#include "certifier/fit/obstacles.hpp"
#include "certifier/set/ignored.hpp"
#include "report/printable.hpp"

namespace wai::fit {
namespace {

using report::Outcome;

std::string digest_of(const certifier::Model& model) {
  return certifier::SetDigests::of(model.set)[certifier::Listing::space];
}

std::size_t count_unproved(const report::Report& report) {
  return static_cast<std::size_t>(
      std::ranges::count(report.changes.value(), false, &report::Change::is_harmless));
}

std::string inputs_of(const certifier::Model& model, const Options& options) {
  const audit::InputRanges& ranges = options.settings.input_ranges;
  return ranges.empty() ? "every input" : words_of(ranges, model.roles);
}

std::string cost_of(const report::Report& report, const Options& options) {
  if (report.samples) return "on the samples, " + report.samples->words();
  return options.samples.files.empty() ? "--samples FILE measures what that costs"
                                       : "the samples could not be compared";
}

void add_shared(const certifier::Model& model, const Options& options, report::Report& report) {
  report.title = "Fitting " + model.set.file + " to " + options.goal.target.name;
  if (options.settings.effort.expired())
    report.add_notes("Time limit", {std::string(audit::out_of_time)});
  report.add_notes(certifier::ignored_title, notes_on(model.set, model.roles));
  report.facts = {{"model", model.set.file}, {"set_sha256", digest_of(model)}};
}

}  // namespace

void summarise_written(const certifier::Model& model, const certifier::Model& out,
                       const Options& options, report::Report& report) {
  const std::string& goal = options.goal.target.name;
  const std::string meets =
      options.goal.is_standards
          ? "meets " + goal
          : fmt::format(
                "runs exactly on {}{}", goal,
                report.findings.front().is_condition ? ", on the conditions named below" : "");
  const std::size_t changes = report.changes.value().size();
  const bool is_narrowed = !options.settings.input_ranges.empty();
  if (count_unproved(report) != 0) {
    report.headline =
        fmt::format("{} {}, but the model changed: its outputs may differ from those of {}; {}.",
                    options.out, meets, model.set.file, cost_of(report, options));
  } else if (changes == 0 && !is_narrowed) {
    report.headline = fmt::format("{} already {}, so {} is that model as it is.", model.set.file,
                                  meets, options.out);
  } else {
    report.headline =
        fmt::format("{} {}{}: it gives the same outputs as {} for {}.", options.out, meets,
                    changes == 0 ? "" : ", with " + report::counted(changes, "harmless change"),
                    model.set.file, inputs_of(model, options));
  }
  if (is_narrowed)
    report.headline +=
        fmt::format(" It takes only {}, and its input's policy refuses or clamps any other value.",
                    inputs_of(model, options));

  std::vector<std::string> next;
  if (const auto profile = options.goal.target.profile; profile && !options.goal.is_standards)
    next.push_back(
        fmt::format("An audit is no certificate. For one that says {0}, fit it with --require {0}.",
                    name_of(*profile)));
  if (is_narrowed && count_unproved(report) == 0 && report.samples &&
      report.samples->differing != 0)
    next.emplace_back(
        "Some samples lie outside the input range, which is why they differ. Check that range.");
  if (digest_of(out) != digest_of(model))
    next.push_back(fmt::format(
        "{} is a new model with a digest of its own. A runtime loads it in place of {}.",
        options.out, model.set.file));
  next.push_back(fmt::format("To write its certificate: wai-certify {}{} -o CERTIFICATE",
                             report::shell_word(options.out),
                             options.goal.is_standards ? " --require " + goal : ""));
  next.push_back(fmt::format("To learn in CI when it goes stale: {} --check", options.command));
  report.add_notes("What to do next", std::move(next));
  add_shared(model, options, report);
  append(report.facts, {{"out", options.out}, {"out set_sha256", digest_of(out)}});
}

void summarise_unwritten(const certifier::Model& model, const Options& options,
                         bool blames_constant, report::Report& report) {
  std::ranges::stable_sort(report.findings, std::greater<>(), &report::Finding::outcome);
  const std::string& file = model.set.file;
  const std::string meet =
      (options.goal.is_standards ? "meet " : "run exactly on ") + options.goal.target.name;
  if (report.outcome() != Outcome::fails) {
    report.headline =
        fmt::format("No {}way was found to make {} {}, and nothing shows that there is none",
                    options.allows_change ? "" : "harmless ", file, meet);
  } else if (blames_constant) {
    report.headline = fmt::format("No policy can make {} {}", file, meet);
  } else {
    report.headline = fmt::format(
        "{} cannot {} unless a policy cuts real values, which may change its outputs", file, meet);
  }
  report.headline += fmt::format("; {} is not written.", options.out);
  for (report::Finding& finding : report.findings) {
    finding.file = file;
    if (model.roles.size() > 1 && finding.graph)
      finding.message = fmt::format("graph {}: {}", *finding.graph, finding.message);
  }
  if (!options.allows_change && !blames_constant) {
    report.findings.front().remedy =
        fmt::format("To accept a change and see what it costs: {} --allow-change{}",
                    options.command, options.samples.files.empty() ? " --samples FILE" : "");
  }
  add_shared(model, options, report);
}

void summarise_check(const certifier::Model& model, const Options& options,
                     report::Report& report) {
  const report::Finding& worst =
      *std::ranges::max_element(report.findings, {}, &report::Finding::outcome);
  const std::string& file = model.set.file;
  if (worst.outcome != Outcome::holds) {
    report.headline = fmt::format("{} is not {} from {}: {}{}", options.out,
                                  worst.outcome == Outcome::fails ? "fitted" : "known to be fitted",
                                  file, worst.message, worst.message.ends_with('.') ? "" : ".");
  } else if (count_unproved(report) != 0) {
    report.headline = fmt::format("{} is up to date with {}, but its outputs may differ; {}.",
                                  options.out, file, cost_of(report, options));
  } else {
    report.headline = fmt::format("{} is up to date with {}, and gives the same outputs for {}.",
                                  options.out, file, inputs_of(model, options));
  }
  for (report::Finding& finding : report.findings) {
    finding.file = options.out;
    if (finding.outcome == Outcome::holds || !finding.remedy.empty() ||
        options.settings.effort.expired())
      continue;
    finding.remedy = finding.rule == audit::rules::changed || finding.rule == no_repair_rule
                         ? "If the change is meant, add --allow-change. Otherwise fit it again: " +
                               options.command
                         : "To fit it again: " + options.command;
  }
  add_shared(model, options, report);
}

}  // namespace wai::fit
