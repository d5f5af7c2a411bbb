#include "certifier/audit/audit.hpp"

#include <fmt/core.h>

#include "certifier/audit/figures.hpp"
#include "certifier/audit/stated_conditions.hpp"
#include "certifier/certify.hpp"
#include "certifier/check/certificate.hpp"
#include "certifier/check/rules.hpp"
#include "certifier/repeats.hpp"

namespace wai::audit {
namespace {

void audit_graph(const certifier::Role& role, const Target& target, const Settings& settings,
                 ReportBuilder& builder) {
  const whg1::LoadedGraph loaded = role.load();
  Analysis analysis(loaded, settings);
  const Judgements judgements = settle(analysis, target, settings.effort);
  const Knowledge knowledge = analysis.knowledge();
  report::Chart chart{role.name, target.name};
  for (NodeId id; id < judgements.end_id(); ++id.value) {
    report::NodeFigures& node = chart.nodes.emplace_back(
        certified_figures(id, loaded.graph.nodes[id].op, knowledge.certified.nodes[id]));
    add_tight_figures(node, knowledge);
    set_limits(node, target, judgements[id].load);
  }
  builder.add_graph(std::move(chart), judgements);
  for (const std::string& caveat : analysis.caveats())
    builder.add_caveat(fmt::format("Graph {}: {}", role.name, caveat));
}

std::vector<report::Finding> cross_check(const certifier::Certified& certified,
                                         const certifier::NamedFile& vendors) {
  std::vector<report::Finding> findings =
      certifier::differences_from(certified.certificate, vendors.blob, vendors.name);
  for (report::Finding& finding : findings)
    finding.remedy = "Ask the vendor for the certificate of this very model";
  if (findings.empty())
    findings.push_back({.rule = certifier::rules::certificate,
                        .file = vendors.name,
                        .message = "it is the model's own certificate, byte for byte"});
  return findings;
}

}  // namespace

Audit audit_model(const certifier::Model& model, const certifier::NamedFile* vendors,
                  const Target& target, const Names& names, const Settings& settings) {
  const std::optional<std::string> digest =
      vendors != nullptr ? certifier::label_of(vendors->document->root()).set_digest
                         : model.manifest.claimed_digest;
  const certifier::Certified certified = certify(model.set, certifier::Listing::space, digest);
  check_repeats_to_analyse(certified.roles);
  ReportBuilder builder(target, names, Basis::model);
  if (vendors != nullptr) builder.add_certificate_findings(cross_check(certified, *vendors));
  const Settings for_each_graph = shared_among(settings, certified.roles.size());
  for (const certifier::Role& role : certified.roles)
    audit_graph(role, target, for_each_graph, builder);
  if (settings.effort.expired()) builder.add_caveat(std::string(out_of_time));
  Audit audit = std::move(builder).finish(&certified.certificate.verdict, certified.set_digest);
  audit.report.facts.push_back({"seed", std::to_string(settings.seed)});
  return audit;
}

Audit audit_certificate(const certifier::NamedFile& file, bool trusted, const Target& target) {
  ReportBuilder builder(target, {file.name},
                        trusted ? Basis::trusted_certificate : Basis::certificate);
  std::vector<report::Finding> own = certifier::contradictions_in(file.blob, file.name);
  const bool contradicts_itself = std::ranges::any_of(
      own, [](const report::Finding& one) { return one.outcome >= Outcome::fails; });
  builder.add_certificate_findings(std::move(own));
  if (contradicts_itself) return std::move(builder).finish(nullptr, "");

  const certifier::StatedCertificate stated = certifier::read_certificate(file.document);
  for (const certifier::StatedGraph& graph : stated.graphs) {
    const Judgements judgements = judge_stated(graph, target);
    report::Chart chart{graph.name, target.name};
    for (NodeId id; id < judgements.end_id(); ++id.value) {
      set_limits(chart.nodes.emplace_back(
                     certified_figures(id, graph.nodes[id].op, graph.nodes[id].bounds)),
                 target, judgements[id].load);
    }
    builder.add_graph(std::move(chart), judgements);
  }
  if (!trusted) {
    builder.add_certificate_findings(
        {{.rule = rules::unverified,
          .outcome = Outcome::undetermined,
          .file = file.name,
          .message = "its intervals are unverified: it is consistent, but a certificate alone may "
                     "be forged",
          .remedy = "To settle it: audit the model with --certificate, or take the intervals on "
                    "trust with --no-model"}});
  }
  builder.add_caveat(
      "The certificate's intervals are unverified: without the model they cannot be recomputed, "
      "and no input can be tried.");
  return std::move(builder).finish(&stated.verdict, stated.set_digest);
}

}  // namespace wai::audit
