#include "certifier/audit/audit.hpp"

#include <fmt/format.h>

#include "certifier/audit/premises.hpp"
#include "certifier/audit/siblings.hpp"
#include "certifier/audit/wording.hpp"
#include "certifier/bytes/limits.hpp"
#include "certifier/certificate/certificate.hpp"
#include "certifier/conditions/conditions.hpp"
#include "certifier/conditions/figures.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/set/ignored.hpp"
#include "certifier/target/built_in.hpp"
#include "report/printable.hpp"
#include "report/verdict.hpp"

namespace wai::audit {
namespace {

using report::Finding;

bool has_claimed_node(const report::CertifiedGraph& graph, const Target& target) {
  for (NodeId id; id < graph.nodes.end_id(); ++id.value) {
    if (is_inside_claim(target, graph, id)) return true;
  }
  return false;
}

// Of the imported operators that have nodes, but none that a target judges.
std::set<std::string> types_that_only_move(const report::CertifiedGraph& graph) {
  std::set<std::string> types;
  for (const report::NodeSource& source : graph.sources) types.insert(source.origin->op->type);
  for (NodeId id; id < graph.sources.end_id(); ++id.value) {
    if (!serves_lowering(graph, id)) types.erase(graph.sources[id].origin->op->type);
  }
  return types;
}

// A copy of the built-in file counts too, unless it was changed.
Target as_judging(const certifier::Model& model, Target target) {
  constexpr std::string_view interpreter = "tflite-reference";
  target.is_own_interpreter = model.set.lowering == "tflite/1" &&
                              target.sha256 == built_in_target(interpreter).blob->sha256();
  if (target.is_own_interpreter) target.allows_rewrites = false;
  return certifier::claims_only_sums(model.set.lowering) ? target.for_sums_alone() : target;
}

class Auditor {
 public:
  Auditor(Summary summary, const Target& target, Witnesses& witnesses)
      : target_(target),
        narrowed_(target.narrowed()),
        witnesses_(witnesses),
        summary_(std::move(summary)) {}

  // On a certificate or a claim. One that does not hold takes over the headline.
  void add_beside_model(std::vector<Finding> findings, std::optional<Finding> Summary::*worst) {
    for (Finding& finding : findings) {
      finding.subject = finding.file;
      const Outcome so_far = summary_.*worst ? (summary_.*worst)->outcome : Outcome::holds;
      if (finding.outcome > so_far) summary_.*worst = finding;
    }
    append(report_.findings, std::move(findings));
  }

  // Before the first graph.
  void begin(const report::Certificate& certificate) {
    has_several_graphs_ = certificate.roles.size() > 1;
    is_claimed_ = std::ranges::any_of(certificate.roles, [&](const report::CertifiedRole& role) {
      return has_claimed_node(*role.graph, target_);
    });
    if (!is_claimed_)
      summary_.worst_node = {Outcome::undetermined,
                             target_.judges_only_sums
                                 ? "it has none"
                                 : std::string(rules::nothing_claimed.description)};
  }

  void add_omissions(const certifier::Omissions& omissions,
                     const certifier::LeftOutTypes& left_out) {
    std::vector<Finding> cuts = judge_cuts(omissions, left_out, summary_.file);
    summary_.cut_types = cut_types(omissions);
    summary_.end_types = end_types(omissions);
    summary_.has_open_cut = !report::all_hold(cuts);
    summary_.omissions = omission_notes(omissions);
    append(summary_.omissions, idle_type_notes(omissions, left_out));
    append(report_.findings, std::move(cuts));
  }

  Outcome outcome_of_nodes() const {
    return summary_.worst_node ? summary_.worst_node->first : Outcome(Outcome::holds);
  }
  bool has_unjudged_node() const { return has_unjudged_node_; }
  bool is_refuted_or_open() const { return is_claimed_ && summary_.worst_node; }
  void add_siblings(const Siblings& siblings) {
    summary_.siblings = siblings.sentences(summary_.cut_types.empty() ? "It" : "What is imported");
  }

  // `judge` is called for the target and, if headroom is asked for, for the narrowed one.
  void add_graph(const std::string& graph, const std::function<Judgements(const Target&)>& judge,
                 const std::function<GraphFacts()>& facts_of) {
    Judgements judgements = judge(target_);
    const bool tests_headroom =
        target_.headroom.value != 0 && std::ranges::none_of(judgements, &Judgement::fails);
    const Judgements narrower = tests_headroom ? judge(narrowed_) : Judgements();
    const GraphFacts facts = facts_of();
    report::Chart chart{graph, target_.name};
    for (NodeId id; id < judgements.end_id(); ++id.value) {
      ++nodes_;
      if (judgements[id].outcome == Outcome::undetermined) ++open_nodes_;
      has_unjudged_node_ = has_unjudged_node_ || !judgements[id].is_judged();
      if (!judgements[id].is_judged()) continue;
      if (tests_headroom && judgements[id].holds() && narrower[id].holds())
        take_premises(judgements[id], narrower[id]);
      report::NodeFigures& node = chart.nodes.emplace_back(certified_figures(id, facts.certified));
      if (facts.model != nullptr) add_tight_figures(node, facts);
      set_limits(node, target_, judgements[id].sums);
      add_judged_figures(node, judgements[id], facts);
      judgements[id].figures = std::vector<report::Figure>();  // a large graph has no room for both
      node.outcome = judgements[id].outcome;
      node.is_claimed = !judgements[id].holds() || is_inside_claim(target_, facts.certified, id);
      add_node(graph, node, judgements[id], facts.can_run(id));
      if (tests_headroom && narrower[id].is_judged() &&
          narrower[id].outcome > judgements[id].outcome)
        add_lack_of_headroom(graph, node, narrower[id], facts.can_run(id));
    }
    if (std::ranges::all_of(judgements, &Judgement::holds))
      report_.findings.push_back(for_graph(graph, nothing_objects(facts)));
    for (const std::string& sentence : modes_used(judgements, facts.certified, target_))
      summary_.modes.push_back(about(graph, sentence));
    for (Finding& rewrite : rewrites_used(judgements, facts.certified))
      summary_.rewrites.push_back(for_graph(graph, std::move(rewrite)));
    if (!target_.profile && !target_.is_own_interpreter && !target_.judges_only_sums)
      summary_.unjudged_types = types_that_only_move(facts.certified);
    report_.charts.push_back(std::move(chart));
  }

  std::string about(const std::string& graph, const std::string& text) const {
    return has_several_graphs_ ? fmt::format("graph {}: {}", graph, text) : text;
  }

  // A node that was never judged has no finding and no figures, so only this speaks of it.
  void count_open_nodes(std::string_view advice) {
    if (open_nodes_ != 0 && (outcome_of_nodes() == Outcome::fails || has_unjudged_node_))
      add_caveat(fmt::format("{} of {} {} left open{}.", open_nodes_,
                             report::counted(nodes_, "node"), open_nodes_ == 1 ? "was" : "were",
                             advice));
  }

  void add_caveat(std::string sentence) { summary_.caveats.push_back(std::move(sentence)); }

  // `certificate` is null if it could not be read.
  report::Report finish(const report::Certificate* certificate) && {
    if (!summary_.to_fit.empty()) add_advice_to_fit(*certificate);
    std::ranges::stable_sort(report_.findings, std::greater<>(), &Finding::outcome);
    summarise(summary_, target_, certificate, report_);
    for (Finding& finding : report_.findings) finding.target = target_.name;
    return std::move(report_);
  }

 private:
  Finding for_graph(const std::string& graph, Finding finding) const {
    finding.message = about(graph, finding.message);
    finding.file = summary_.file;
    finding.graph = graph;
    return finding;
  }

  void add_advice_to_fit(const report::Certificate& certificate) {
    if (about_range_) {
      Finding& finding = report_.findings[*about_range_];
      const std::string goal = target_.profile
                                   ? fmt::format("--require {}", name_of(*target_.profile))
                                   : "--target " + report::shell_word(target_.argument) +
                                         (target_.allows_rewrites ? "" : " --no-rewrites");
      finding.remedy += (finding.remedy.empty() ? "" : "; or, ") +
                        report::advice_to_fit(summary_.to_fit, goal) +
                        (finding.outcome == Outcome::fails ? " --allow-change" : "");
    } else if (target_.profile && !summary_.worst_node) {
      const std::string advice =
          advice_to_fit(summary_.to_fit, verdict_of(certificate), *target_.profile);
      for (Finding& finding : report_.findings) {
        if (finding.rule == rules::exact) finding.remedy = advice;
      }
    }
  }

  Finding nothing_objects(const GraphFacts& facts) const {
    const std::string no_sum =
        target_.judges_only_sums
            ? "it has no convolution, matrix product or average, and so no integer sum to judge"
            : fmt::format("it has no sum, and {} leaves all else to software", target_.name);
    if (!is_claimed_) {
      return {.rule = rules::nothing_claimed,
              .outcome = Outcome::undetermined,
              .message = no_sum,
              .remedy = target_.judges_only_sums ? ""
                                                 : "To settle it: audit against a target that "
                                                   "lists its operators, or against acc32"};
    }
    const std::size_t count = facts.certified.nodes.size();
    const std::string all = target_.judges_only_sums ? "every integer sum"
                            : facts.certified.sources.empty()
                                ? (count == 1 ? "its " : "all ") + report::counted(count, "node")
                                : "every imported operator";
    return {
        .rule = rules::exact,
        .outcome = Outcome::holds,
        .message = !has_claimed_node(facts.certified, target_)
                       ? no_sum
                       : fmt::format("every condition of {} is met at {}, {}", target_.name, all,
                                     facts.model == nullptr
                                         ? "by the certificate's intervals"
                                         : "for " + (summary_.inputs.empty() ? "every input"
                                                                             : summary_.inputs))};
  }

  void add_node(const std::string& graph, const report::NodeFigures& node,
                const Judgement& judgement, bool is_run) {
    if (judgement.holds()) return;
    const Wording wording{target_, node, judgement.outcome, summary_.basis != Basis::model, is_run};
    // A check that refuses says less than what else is wrong.
    const Objection& first = judgement.objections.at(0);
    const std::pair rank(judgement.outcome, first.cause.rule != rules::check_policy);
    if (!summary_.worst_node ||
        rank > std::pair(summary_.worst_node->first, summary_.cause != rules::check_policy)) {
      summary_.worst_node = {judgement.outcome, wording.cause_for_headline(first)};
      summary_.cause = first.cause.rule;
    }
    for (const Objection& objection : judgement.objections) {
      if (is_about_range(objection) &&
          (!about_range_ || judgement.outcome > report_.findings[*about_range_].outcome))
        about_range_ = report_.findings.size();
      report_.findings.push_back(for_graph(graph, wording.finding_of(objection)));
      witnesses_.add(objection.shown, report_.findings.back());
    }
  }

  // The headroom may take another mode, or a rewrite, that the node would not need without it.
  void take_premises(Judgement& own, const Judgement& narrower) {
    own.rewrites = narrower.rewrites;
    if (std::ranges::equal(own.uses, narrower.uses, {}, &ModeUse::mode, &ModeUse::mode)) return;
    ++summary_.nodes_in_another_mode;
    own.uses = narrower.uses;
    own.figures = narrower.figures;
    own.sums = own.uses.empty() ? std::nullopt : narrower.sums;
    if (own.sums) own.sums->limit = target_.modes.at(own.uses.begin()->mode).accumulator.value();
  }

  void add_lack_of_headroom(const std::string& graph, report::NodeFigures& node,
                            const Judgement& judgement, bool is_run) {
    const bool holds = node.outcome == Outcome::holds;
    const bool fits = holds && node.lead().fits;
    summary_.overflows_harmlessly |= holds && !fits;
    node.outcome = judgement.outcome;
    if (node.lead().fits) node.other_cause = rules::headroom.name;
    for (report::Figure& figure : node.figures) figure.lacks_headroom = figure.is_sum();
    const Wording wording{narrowed_, node, judgement.outcome, summary_.basis != Basis::model,
                          is_run};
    const auto of_sum = std::ranges::find(judgement.objections, rules::accumulator,
                                          [](const Objection& one) { return one.cause.rule; });
    const Objection& objection =
        of_sum != judgement.objections.end() ? *of_sum : judgement.objections.at(0);
    report_.findings.push_back(for_graph(graph, wording.headroom_finding_of(objection, fits)));
    witnesses_.add(objection.shown, report_.findings.back());
    if (!summary_.short_of_headroom || judgement.outcome > summary_.short_of_headroom->first)
      summary_.short_of_headroom = {
          judgement.outcome, "with so many bits less, " + wording.cause_for_headline(objection)};
  }

  const Target& target_;
  const Target narrowed_;
  Witnesses& witnesses_;
  Summary summary_;
  std::size_t nodes_ = 0;
  std::size_t open_nodes_ = 0;
  bool has_unjudged_node_ = false;
  bool has_several_graphs_ = false;
  bool is_claimed_ = true;  // whether any node of any graph is inside the claim
  report::Report report_{.command = "audit"};
  std::optional<std::size_t> about_range_;  // the first of the worst such findings
};

std::vector<Finding> cross_check(const report::Certificate& own, const certifier::File& vendors) {
  std::vector<Finding> findings = certifier::differences_from(own, vendors);
  for (Finding& finding : findings)
    finding.remedy = "Ask the vendor for the certificate of this very model";
  if (!findings.empty()) return findings;
  return {{.rule = certifier::rules::certificate,
           .outcome = Outcome::holds,
           .file = vendors.name,
           .message = "it is the model's own certificate, byte for byte"}};
}

// What is proved and found of one graph, which serves every target.
struct AnalysedGraph {
  AnalysedGraph(const certifier::Role& role, const report::CertifiedRole& bounded,
                const Settings& settings)
      : certified(unexpanded(bounded.graph)),
        loaded(load_narrowed(role, settings.input_ranges)),
        analysis(loaded, *certified, settings) {}

  std::shared_ptr<const report::CertifiedGraph> certified;
  whg1::LoadedGraph loaded;
  Analysis analysis;
};

class ModelAuditor {
 public:
  ModelAuditor(const certifier::Model& model, const Claims& claims, const Settings& settings)
      : model_(model),
        claims_(claims),
        settings_(shared_among(settings, model.roles.size())),
        certificate_(
            certify(model, claims.vendors_certificate
                               ? text_at(claims.vendors_certificate->document->root(), "set_sha256")
                               : claims.set_digest)),
        graphs_(model.roles.size()) {
    check_repeats(model.roles, certifier::limits::repeated_bytes_analysed);
  }

  // After the last target, only one graph at a time need be in memory.
  report::Report audit(const Target& target, Witnesses& witnesses, bool is_last) {
    const InputRanges& ranges = settings_.input_ranges;
    Auditor auditor({model_.set.file, Basis::model, words_of(ranges, model_.roles),
                     limits_float_input(ranges, model_.roles), words_to_fit(witnesses)},
                    target, witnesses);
    std::vector<Finding> false_claims = claims_.judged;
    std::erase_if(false_claims,
                  [](const Finding& claim) { return claim.outcome == Outcome::holds; });
    auditor.add_beside_model(std::move(false_claims), &Summary::false_claim);
    if (const auto& vendors = claims_.vendors_certificate)
      auditor.add_beside_model(cross_check(certificate_, *vendors), &Summary::certificate_fault);

    auditor.add_omissions(model_.omissions(), claims_.left_out);
    auditor.begin(certificate_);
    Siblings siblings(target);
    for (std::size_t i = 0; i < graphs_.size(); ++i) {
      const std::string& role = certificate_.roles[i].name;
      if (!graphs_[i])
        graphs_[i] =
            std::make_unique<AnalysedGraph>(model_.roles[i], certificate_.roles[i], settings_);
      Analysis& analysis = graphs_[i]->analysis;
      auditor.add_graph(
          role,
          [&](const Target& one) {
            return judge_in_rounds(analysis, one, settings_.effort, auditor.outcome_of_nodes());
          },
          [&] { return analysis.facts(); });
      if (auditor.has_unjudged_node()) siblings.give_up();
      // A later graph may yet fail.
      if (auditor.is_refuted_or_open() || i + 1 < graphs_.size())
        siblings.judge(analysis.facts(), settings_.effort);
      for (const std::string& caveat : analysis.caveats())
        auditor.add_caveat(fmt::format("In {}, {}", report::graph_words(role), caveat));
      if (is_last) graphs_[i].reset();
    }
    if (auditor.is_refuted_or_open()) auditor.add_siblings(siblings);
    if (settings_.effort.expired()) auditor.add_caveat(std::string(out_of_time));
    auditor.count_open_nodes(
        settings_.depth == Depth::figures && !settings_.effort.expired()
            ? ", since the verdict was settled; --thorough goes on until the time limit"
            : "");
    if (settings_.depth == Depth::outcome)
      auditor.add_caveat(
          "The work ended once the outcome was known; an audit of this model and target alone "
          "settles more nodes.");
    report::Report report = std::move(auditor).finish(&certificate_);
    report.add_notes(certifier::ignored_title, notes_on(model_.set, model_.roles));
    report.facts.push_back({"seed", std::to_string(settings_.seed)});
    return report;
  }

 private:
  std::string words_to_fit(const Witnesses& witnesses) const {
    std::string words = witnesses.model_words();
    for (const InputRange& range : settings_.input_ranges)
      words += " --input-range " + range.text();
    return model_.set.is_foreign ? "" : words;
  }

  const certifier::Model& model_;
  const Claims& claims_;
  Settings settings_;  // for each graph
  report::Certificate certificate_;
  std::vector<std::unique_ptr<AnalysedGraph>> graphs_;
};

}  // namespace

std::vector<report::Report> audit_model(const certifier::Model& model, const Claims& claims,
                                        std::span<const Target> targets, Witnesses witnesses,
                                        const Settings& settings) {
  ModelAuditor auditor(model, claims, settings);
  std::vector<report::Report> reports;
  for (const Target& target : targets) {
    if (!reports.empty()) settings.restart_clock();
    reports.push_back(
        auditor.audit(as_judging(model, target), witnesses, &target == &targets.back()));
  }
  return reports;
}

report::Report audit_certificate(const certifier::File& file, Basis basis, const Target& named) {
  const certifier::LoneCertificate lone = check_alone(file);
  const Target target = lone.stated && certifier::claims_only_sums(lone.stated->lowering)
                            ? named.for_sums_alone()
                            : named;
  Witnesses none;
  Auditor auditor({file.name, basis}, target, none);
  auditor.add_beside_model(lone.findings, &Summary::certificate_fault);
  if (report::any_fails(lone.findings)) return std::move(auditor).finish(nullptr);

  auditor.begin(lone.stated.value());
  // Which nodes a runtime computes, and which only serve the lowering, only the model says.
  const bool lacks_origins =
      !target.profile && certifier::lowering_of(lone.stated->lowering, "").is_foreign();
  for (const auto& [role, graph] : lone.stated->roles) {
    const StatedFacts stated(*graph);
    const GraphFacts facts = stated.facts();
    const auto judge = [&](const Target& one) {
      Judgements judgements;
      for (NodeId id; id < facts.certified.nodes.end_id(); ++id.value)
        judgements.add(lacks_origins ? needs_model(Missing::origins)
                                     : judge_node(NodeCase(facts, one, id, {})));
      return judgements;
    };
    auditor.add_graph(role, judge, [&] { return facts; });
  }
  if (basis != Basis::trusted_certificate) {
    auditor.add_beside_model({{.rule = rules::unverified,
                               .outcome = Outcome::undetermined,
                               .file = file.name,
                               .message = "its intervals are unverified: it is consistent, but a "
                                          "certificate alone may be forged",
                               .remedy = "To settle it: audit the model with --certificate, or "
                                         "take the intervals on trust with --no-model"}},
                             &Summary::certificate_fault);
  }
  auditor.add_caveat(
      "The certificate's intervals are unverified: without the model they cannot be recomputed, "
      "and no input can be tried.");
  return std::move(auditor).finish(&*lone.stated);
}

}  // namespace wai::audit
