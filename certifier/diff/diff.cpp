#include "certifier/diff/diff.hpp"

#include <fmt/format.h>

#include "certifier/lower/lower.hpp"
#include "certifier/run/compare.hpp"
#include "certifier/set/ignored.hpp"
#include "report/printable.hpp"

namespace wai::diff {
namespace {

using report::Finding;
using report::Outcome;

report::Report audit_of(const Version& version, const audit::Target& target,
                        const Options& options) {
  if (!version.model)
    return audit_certificate(version.file.value(), audit::Basis::trusted_certificate, target);
  return audit_model(*version.model, {.left_out = options.left_out}, target, {},
                     options.settings());
}

Finding judge_target(const Version& old, const Version& now, const audit::Target& target,
                     const Options& options) {
  const Outcome before = audit_of(old, target, options).outcome();
  const report::Report after = audit_of(now, target, options);
  Outcome outcome = before == Outcome::holds ? after.outcome() : Outcome::holds;
  // Its model may have held where a certificate cannot tell.
  if (!old.model && before == Outcome::undetermined && after.outcome() == Outcome::fails)
    outcome = before;
  std::string words =
      fmt::format("{} on {} (before: {})",
                  after.outcome().choose("holds", "is undetermined", "fails", "is in error"),
                  target.name, name_of(before));
  if (outcome != Outcome::holds)
    words = fmt::format("{} the target {}",
                        outcome == Outcome::undetermined ? "may have lost" : "lost", target.name);
  return {.rule = outcome == Outcome::holds ? audit::rules::target : rules::target_lost,
          .outcome = outcome,
          .message = words + ": " + after.headline,
          .target = target.name,
          .is_condition = after.outcome() != Outcome::holds};
}

// A new cut may hide a loss. One that was there before hides no more than it did.
std::vector<Finding> cuts_of(const Version& old, const Version& now, const Changes& changes,
                             const Options& options) {
  if (!certifier::is_partial(now.certificate)) return {};
  // A certificate does not name its cuts, but another cut would leave other nodes.
  const bool has_same_nodes = std::ranges::none_of(changes.findings, [](const Finding& one) {
    return one.rule == rules::added || one.rule == rules::removed;
  });
  const bool was_partial =
      certifier::is_partial(old.certificate) && ((old.model && now.model) || has_same_nodes);
  if (!now.model) {
    return {{.rule = certifier::not_imported_rule,
             .outcome = was_partial ? Outcome::holds : Outcome::undetermined,
             .message = "its graph is partial: some operator of its model was not imported",
             .remedy = was_partial ? "" : "To accept that, name the model and add --leave-out",
             .is_condition = was_partial}};
  }
  certifier::LeftOutTypes left_out = options.left_out;
  for (const certifier::Omitted& one : (old.model ? old : now).model->omissions().operators) {
    if (was_partial && one.kind == certifier::Omitted::Kind::cut) left_out.push_back(one.op->type);
  }
  return judge_cuts(now.model->omissions(), left_out, now.name);
}

void add_samples(const Version& old, const Version& now, const Options& options,
                 report::Report& report) {
  for (const Version* version : {&old, &now}) {
    if (!version->model)
      throw Refusal("it is a certificate, and --samples needs the weights; name the model")
          .in_file(version->name);
  }
  const certifier::ComparedOutputs compared = certifier::compare_outputs(
      {old.name, old.model->roles}, {now.name, now.model->roles}, options.samples);
  report.samples = compared.samples;
  if (report.samples) report.headline += "; on the samples, " + report.samples->words();
  report.add_notes("Samples", compared.notes);
}

}  // namespace

report::Report diff(const Version& old, const Version& now, const Options& options) {
  Changes changes = changes_between(old.certificate, now.certificate);
  report::Report report{.command = "diff",
                        .headline = changes.summary,
                        .facts = {{"old", old.name},
                                  {"old set_sha256", old.certificate.set_digest},
                                  {"new", now.name},
                                  {"new set_sha256", now.certificate.set_digest}},
                        .sections = std::move(changes.tables),
                        .charts = std::move(changes.charts)};
  report.title = fmt::format("Changes from {} to {}", old.name, now.name);
  report.findings.push_back(changes.findings.front());
  for (const audit::Target& target : options.targets)
    report.findings.push_back(judge_target(old, now, target, options));
  append(report.findings, cuts_of(old, now, changes, options));
  const Finding& worst = *std::ranges::max_element(report.findings, {}, &Finding::outcome);
  if (worst.rule == rules::target_lost) {
    report.headline = worst.message.substr(0, worst.message.size() - 1);
  } else if (certifier::is_partial(now.certificate)) {
    const std::string types = now.model ? cut_types(now.model->omissions()) : "some operator";
    report.headline =
        worst.outcome == Outcome::undetermined
            ? fmt::format("may have lost a profile: {} cannot be imported; what is imported {}",
                          types, report.headline)
            : fmt::format("{}, with {} left out", report.headline, types);
  }
  for (const Finding& one : report.findings) {
    if (one.rule == audit::rules::target && one.is_condition)
      report.headline += "; neither version is known to hold on " + one.target.value();
  }
  report.findings.insert(report.findings.end(), changes.findings.begin() + 1,
                         changes.findings.end());
  for (Finding& finding : report.findings) finding.file = now.name;
  if (!options.samples.files.empty()) add_samples(old, now, options, report);

  std::vector<std::string> notes;
  for (const Version* version : {&old, &now}) {
    if (version->model) append(notes, notes_on(version->model->set, version->model->roles));
  }
  report.add_notes(certifier::ignored_title, std::move(notes));
  if (now.model)
    report.add_notes(certifier::omissions_title, omission_notes(now.model->omissions()));
  if (!now.model)
    report.add_notes("Taken on trust", {"The bounds of " + now.name +
                                        " were not recomputed; `wai-certify check` does that."});
  return report;
}

}  // namespace wai::diff
