#include "certifier/check/certificate/cause.hpp"

#include <fmt/core.h>

#include "certifier/check/certificate/stated.hpp"
#include "certifier/check/rules.hpp"
#include "certifier/spelling.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using bounds::Profile;
using json::Value;
using report::Finding;

constexpr std::size_t digest_shown = 8;

std::vector<std::string_view> graph_digests(const Value& root) {
  std::vector<std::string_view> digests;
  if (const auto graphs = member_of(root, "graphs"); graphs && graphs->is(json::Kind::array)) {
    for (const Value graph : graphs->items()) digests.push_back(text_at(graph, "graph_sha256"));
  }
  return digests;
}

std::string what_changed(const Value& expected, const Value& actual) {
  for (const std::string_view key : {"lowering", "capability"}) {
    if (text_at(expected, key) == text_at(actual, key)) continue;
    return fmt::format(R"(the certificate is for the {} "{}", and the model has "{}")", key,
                       report::shortened(text_at(actual, key)), text_at(expected, key));
  }
  const bool graphs_changed = graph_digests(expected) != graph_digests(actual);
  const std::string_view now = text_at(expected, "set_sha256");
  const std::string_view before = text_at(actual, "set_sha256");
  if (now == lower_case(before)) {
    return graphs_changed ? "the model's files are the ones that the certificate names, but they "
                            "lower to other graphs"
                          : "the model is the one that the certificate names, but the certificate "
                            "misstates it";
  }
  return fmt::format(
      "{} (digest {} is now {})",
      graphs_changed ? "the weights changed" : "the files changed, though no graph did",
      report::shortened(before, digest_shown), report::shortened(now, digest_shown));
}

std::string widening(std::string_view graph, std::uint32_t node, std::string_view key,
                     std::string_view before, std::string_view now) {
  return fmt::format("graph {}, node {} {} went from {} to {} bits", graph, node, key,
                     report::shortened(before), now);
}

bool is_change_of_width(const Finding& finding) {
  return finding.key && finding.pointer->ends_with("/bits") &&
         finding.outcome == report::Outcome::fails;
}

std::string lost_profile(const Differences& found, const report::Failure& failure,
                         Profile profile) {
  for (const Finding& finding : found.findings) {
    if (is_change_of_width(finding) && finding.graph == failure.graph &&
        finding.node->value == failure.index && finding.key == failure.misfit.key) {
      return fmt::format(
          "{} and no longer meets {}",
          widening(failure.graph, failure.index, *finding.key, *finding.actual, *finding.expected),
          name_of(profile));
    }
  }
  return fmt::format("it says that {} is met, which is not so at {}", name_of(profile),
                     describe(failure));
}

std::optional<std::string> what_followed(const Differences& found, const report::Verdict& verdict,
                                         const Value& actual) {
  const auto stated = [&](Profile profile) {
    const auto value = member_of(member_of(actual, "verdict"), name_of(profile));
    return value ? value->raw() : "";
  };
  for (const Profile profile : {Profile::acc64, Profile::acc32}) {
    const auto& failure = verdict.first_failure(profile);
    if (failure && stated(profile) == "true") return lost_profile(found, *failure, profile);
  }
  for (const Profile profile : bounds::profiles) {
    if (verdict.meets(profile) && stated(profile) == "false") {
      return fmt::format("the model now meets {}", name_of(profile));
    }
  }
  const auto first = std::ranges::find_if(found.findings, is_change_of_width);
  if (first == found.findings.end()) return std::nullopt;
  return widening(*first->graph, first->node->value, *first->key, *first->actual, *first->expected);
}

}  // namespace

std::optional<Finding> cause_of(const Differences& found, const Value& expected,
                                const report::Verdict& verdict, const Value& actual) {
  if (std::ranges::count(found.findings, report::Outcome::fails, &Finding::outcome) == 0) {
    return std::nullopt;
  }
  std::string message = what_changed(expected, actual);
  if (const auto effect = what_followed(found, verdict, actual)) message += "; " + *effect;
  if (found.narrower != 0) {
    message += fmt::format("; {} {} narrower than the truth",
                           report::counted(found.narrower, "committed bound"),
                           found.narrower == 1 ? "is" : "are");
  }
  return Finding{
      .rule = rules::certificate, .outcome = report::Outcome::fails, .message = std::move(message)};
}

}  // namespace wai::certifier
