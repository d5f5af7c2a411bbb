#include <fmt/format.h>

#include "certifier/certificate/differences.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"
#include "report/verdict.hpp"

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

std::string what_changed(const report::Certificate& expected, const Value& actual) {
  for (const auto& [key, own] :
       {std::pair("lowering", expected.lowering), {"capability", expected.capability}}) {
    if (own == text_at(actual, key)) continue;
    return fmt::format(R"(the certificate is for the {} "{}", and the model has "{}")", key,
                       report::shortened(text_at(actual, key)), own);
  }
  const bool graphs_changed =
      !std::ranges::equal(graph_digests(actual), expected.roles, {}, {},
                          [](const auto& role) { return std::string_view(role.graph->digest); });
  const std::string_view now = expected.set_digest;
  const std::string_view before = text_at(actual, "set_sha256");
  if (now == report::lower_case(before)) {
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

std::string widening(const Finding& width) {
  return report::in_graph(
      *width.graph, fmt::format("node {} {} went from {} to {} bits", width.node->value, *width.key,
                                report::shortened(*width.actual), *width.expected));
}

std::string lost_profile(const Differences& found, const report::Failure& failure,
                         Profile profile) {
  for (const Finding& width : found.widths) {
    if (width.graph == failure.graph && failure.node() && width.node == NodeId{failure.index} &&
        width.key == failure.misfit.key)
      return fmt::format("{} and no longer meets {}", widening(width), name_of(profile));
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
    if (!verdict.first_failure(profile) && stated(profile) == "false") {
      return fmt::format("the model now meets {}", name_of(profile));
    }
  }
  if (found.widths.empty()) return std::nullopt;
  return widening(found.widths.front());
}

}  // namespace

Finding cause_of(const Differences& found, const report::Certificate& expected,
                 const Value& actual) {
  std::string message = what_changed(expected, actual);
  if (const auto effect = what_followed(found, verdict_of(expected), actual))
    message += "; " + *effect;
  if (found.narrower != 0) {
    message += fmt::format("; {} {} narrower than the truth",
                           report::counted(found.narrower, "committed bound"),
                           found.narrower == 1 ? "is" : "are");
  }
  return Finding{
      .rule = rules::certificate, .outcome = report::Outcome::fails, .message = std::move(message)};
}

}  // namespace wai::certifier
