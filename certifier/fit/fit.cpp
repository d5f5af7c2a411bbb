#include "certifier/fit/fit.hpp"

#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/fit/graph_fitter.hpp"
#include "certifier/fit/shifts.hpp"
#include "certifier/fit/summary.hpp"
#include "report/json_writer.hpp"
#include "report/printable.hpp"
#include "whg1/writer.hpp"

namespace wai::fit {
namespace {

using certifier::Model;
using report::Finding;
using report::Outcome;

constexpr std::string_view graphs_lowering = "whg1/1";

bool moves_shifts(const Model& model, const Options& options) {
  return options.keeps_format && model.set.lowering == "int_synth/1";
}

void refuse_unless_fittable(const Model& model, const Options& options) {
  const auto refusal = [&](const std::string& why) { return Refusal(why).in_file(model.set.file); };
  if (model.set.is_foreign) {
    throw refusal(
        "fit changes the range policies of a WHG1 graph, and this model's own format has no such "
        "policies, so its runtime could not load the result; quantise the model again instead");
  }
  if (options.keeps_format && !moves_shifts(model, options) &&
      model.set.lowering != graphs_lowering) {
    throw refusal(
        fmt::format("--keep-format is for an int_synth set, and fit cannot change a {} "
                    "set in its own format; without it, fit writes WHG1",
                    model.set.lowering));
  }
  if (moves_shifts(model, options) && !options.settings.input_ranges.empty())
    throw refusal(
        "an int_synth set cannot declare an input range; leave out --input-range or --keep-format");
  check_repeats(model.roles, certifier::limits::repeated_bytes_analysed);
}

// Its graphs view those of `model`.
Model narrowed(const Model& model, const audit::InputRanges& ranges) {
  Model own = model;
  for (std::size_t i = 0; i < own.roles.size() && !ranges.empty(); ++i) {
    own.roles[i].bytes = write_graph(load_narrowed(model.roles[i], ranges).graph);
    own.roles[i].verbatim = nullptr;
  }
  return own;
}

certifier::SharedBlob manifest_of(const certifier::Set& set) {
  std::string text;
  report::JsonWriter json(text);
  json.begin_object().key("capability").string(set.capability).key("lowering").string(set.lowering);
  json.key("members").begin_object();
  for (const auto& [name, file] : set.members) json.key(name).string(name);
  json.end_object()
      .key("set_sha256")
      .string(certifier::SetDigests::of(set)[certifier::Listing::space]);
  json.end_object();
  return certifier::Blob::copy_of(bytes_of(text + '\n'));
}

// The set.json comes last, and claims the digest, so a folder that is half replaced shows it.
Output output_of(const certifier::Set& set, const Options& options) {
  const bool is_one_file = set.members.size() == 1 &&
                           (set.lowering == graphs_lowering || options.out.ends_with(".json"));
  if (is_one_file) return {{"", set.members.begin()->second.blob}};
  Output output;
  for (const auto& [name, file] : set.members) {
    // A reader of the set.json would take it for another path.
    if (name == "set.json" || name.find('\\') != std::string::npos)
      throw Refusal(
          fmt::format("its set.json could not name the member {} as a file; rename that member",
                      name))
          .in_file(options.out);
    output.emplace_back(name, file.blob);
  }
  output.emplace_back("set.json", manifest_of(set));
  return output;
}

void add_samples(const Model& model, const Model& out, const Options& options,
                 report::Report& report) {
  if (options.samples.files.empty()) return;
  options.settings.effort.progress("comparing the outputs on the samples");
  certifier::ComparedOutputs compared = certifier::compare_outputs(
      {model.set.file, model.roles}, {options.out, out.roles}, options.samples);
  report.samples = compared.samples;

  report.add_notes("Samples", std::move(compared.notes));
  if (report.samples && report.samples->differing != 0 && options.settings.input_ranges.empty() &&
      std::ranges::all_of(report.changes.value(), &report::Change::is_harmless))
    throw Bug("a harmless repair changes an output");
}

void add_changes(std::vector<report::Change> changes, const Options& options,
                 report::Report& report) {
  for (const report::Change& change : changes)
    report.findings.push_back(audit::judge_change(change, options.allows_change));
  append(report.changes.value(), std::move(changes));
}

// The set that OUT is to hold, or nothing and the reasons.
struct Proposal {
  certifier::Set set;
  Reasons against{};
};

Proposal with_policies(const Model& model, Options& options, report::Report& report) {
  const Model original = narrowed(model, options.settings.input_ranges);
  const report::Certificate certificate = certify(original);
  const bool is_bare = model.roles.size() == 1;
  Proposal proposal{
      {options.out, is_bare ? "" : model.set.capability, std::string(graphs_lowering)}};
  for (std::size_t i = 0; i < model.roles.size(); ++i) {
    const certifier::Role& role = original.roles[i];
    GraphFitter fitter(role, *certificate.roles[i].graph, options, model.roles.size());
    const Repair repair = fitter.repair([&] {
      return SampleRanges({model.set.file, model.roles}, model.roles[i], options.samples,
                          options.settings.effort);
    });
    if (!repair.obstacles.empty()) {
      Reasons reasons = fitter.reasons_for(repair);
      append(proposal.against.findings, std::move(reasons.findings));
      proposal.against.blames_constant |= reasons.blames_constant;
      continue;
    }
    const auto blob = certifier::Blob::copy_of(write_graph(repair.graph).joined());
    add_changes(fitter.changes_in({role.name, options.out, whg1::Pieces(blob->bytes())}).value(),
                options, report);
    proposal.set.members[(is_bare ? "graph" : role.name) + ".whg1"] = {options.out, blob};
  }
  return proposal;
}

Proposal with_shifts_moved(const Model& model, const Options& options, report::Report& report) {
  Proposal proposal{model.set};
  const Finding as_it_is = judge_goal(model, options.goal, options.settings).front();
  if (as_it_is.outcome != Outcome::holds && !options.allows_change) {
    proposal.against.findings.push_back(
        {.rule = no_repair_rule,
         .outcome = Outcome::undetermined,
         .message =
             "an int_synth set has no policies, and moving its shifts costs precision; as it "
             "stands, " +
             as_it_is.message});
  } else if (as_it_is.outcome != Outcome::holds) {
    MovedShifts moved = move_shifts(model, options.goal, options.settings);
    proposal.set = std::move(moved.set);
    report.changes = std::move(moved.changes);
    (report::all_hold(moved.findings) ? report.findings : proposal.against.findings) =
        moved.findings;
  }
  proposal.set.file = options.out;
  return proposal;
}

Finding stale(Outcome outcome, std::string message) {
  return {.rule = stale_rule, .outcome = outcome, .message = std::move(message)};
}

// A graph that stands alone has lost its role's name.
bool have_same_roles(const Model& model, const Model& out) {
  if (model.roles.size() == 1) return out.roles.size() == 1 && !out.set.is_foreign;
  return out.set.capability == model.set.capability &&
         std::ranges::is_permutation(model.roles, out.roles, {}, &certifier::Role::name,
                                     &certifier::Role::name);
}

void compare_policies(const Model& model, const Model& out, Options& options,
                      report::Report& report) {
  const Model original = narrowed(model, options.settings.input_ranges);
  const report::Certificate certificate = certify(original);
  certify(out);  // refuses one that is not valid
  for (std::size_t i = 0; i < model.roles.size(); ++i) {
    const certifier::Role& role = original.roles[i];
    certifier::Role fitted = out.roles.size() == 1
                                 ? out.roles.front()
                                 : *std::ranges::find(out.roles, role.name, &certifier::Role::name);
    fitted.name = role.name;
    GraphFitter fitter(role, *certificate.roles[i].graph, options, model.roles.size());
    auto changes = fitter.prove_changes_in(fitted);
    report.findings.push_back(
        stale(changes ? Outcome::holds : Outcome::fails,
              fmt::format("{} differs in {} its policies", report::graph_words(role.name),
                          changes ? "nothing but" : "more than")));
    report.findings.back().graph = role.name;
    if (changes) add_changes(std::move(*changes), options, report);
  }
  for (Finding& finding : report.findings) {
    if (finding.rule == audit::rules::changed && finding.outcome == Outcome::fails &&
        options.settings.effort.expired())
      finding.outcome = Outcome::undetermined;
  }
}

void compare_shifts(const Model& model, const Model& out, const Options& options,
                    report::Report& report) {
  const Proposal proposal = with_shifts_moved(model, options, report);
  append(report.findings, proposal.against.findings);
  if (!proposal.against.findings.empty()) return;
  const bool is_same =
      out.set.lowering == model.set.lowering &&
      out.roles.front().bytes.equals(Model(proposal.set).roles.front().bytes.joined());
  report.findings.push_back(
      stale(is_same ? Outcome::holds : Outcome::fails,
            fmt::format("it has {} layers that fit writes", is_same ? "the" : "not the")));
}

}  // namespace

Fitted fit(const Model& model, Options options) {
  refuse_unless_fittable(model, options);
  report::Report report{.command = "fit", .changes = std::vector<report::Change>()};
  Proposal proposal = moves_shifts(model, options) ? with_shifts_moved(model, options, report)
                                                   : with_policies(model, options, report);
  if (proposal.against.findings.empty()) {
    const Model out(proposal.set);
    std::vector<Finding> findings = judge_goal(out, options.goal, options.settings);
    for (Finding& finding : report.findings) finding.file = options.out;
    append(findings, std::move(report.findings));
    report.findings = std::move(findings);
    if (report.outcome() == Outcome::holds) {
      add_samples(model, out, options, report);
      summarise_written(model, out, options, report);
      return {std::move(report), output_of(out.set, options)};
    }
    std::erase_if(report.findings,
                  [](const Finding& one) { return one.outcome == Outcome::holds; });
    proposal.against = {report.findings, report.outcome() == Outcome::fails};
  }
  report.findings = std::move(proposal.against.findings);
  report.changes->clear();
  summarise_unwritten(model, options, proposal.against.blames_constant, report);
  return {std::move(report)};
}

report::Report check_fitted(const Model& model, const Model* out, Options options,
                            bool needs_goal) {
  refuse_unless_fittable(model, options);
  report::Report report{.command = "fit", .changes = std::vector<report::Change>()};
  if (out == nullptr) {
    report.findings.push_back(stale(Outcome::fails, "it does not exist"));
  } else if (!have_same_roles(model, *out)) {
    report.findings.push_back(stale(Outcome::fails, "it has other graphs or another capability"));
  } else {
    moves_shifts(model, options) ? compare_shifts(model, *out, options, report)
                                 : compare_policies(model, *out, options, report);
    if (report.outcome() == Outcome::holds) add_samples(model, *out, options, report);
    if (needs_goal) append(report.findings, judge_goal(*out, options.goal, options.settings));
  }
  summarise_check(model, options, report);
  return report;
}

}  // namespace wai::fit
