#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <map>

#include "report/json_writer.hpp"
#include "report/printable.hpp"
#include "report/render/excerpt.hpp"
#include "report/render/render.hpp"

namespace wai::report {
namespace {

constexpr std::string_view schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

// GitHub rejects a file that has more.
constexpr std::size_t most_results = 25'000;

// All the findings of one subject and rule, the worst first.
using Result = std::vector<const Finding*>;

std::vector<Result> results_of(const Report& report) {
  std::vector<Result> results;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
  for (const Finding& finding : report.findings) {
    // A code-scanning service would show a pass as an alert.
    if (!needs_attention(&finding)) continue;
    const auto [position, is_new] =
        positions.try_emplace({finding.subject_name(), finding.rule.name}, results.size());
    (is_new ? results.emplace_back() : results[position->second]).push_back(&finding);
  }
  for (Result& result : results) std::ranges::stable_sort(result, std::greater(), rank_of);
  std::ranges::stable_sort(results, std::greater(),
                           [](const Result& one) { return rank_of(one.front()); });
  return results;
}

std::string uri_of(std::string_view path) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool is_plain = plain.find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// In a SARIF message "{0}" is a placeholder and "[a](b)" a link.
std::string message_of(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += (text.empty() ? "" : "\n") + printable(line);
  }
  // Else a name's own backslash would undo the one that is put before its bracket.
  if (text.find("](") != std::string::npos) text = replaced(text, "\\", "\\\\");
  return replaced(replaced(replaced(text, "{", "{{"), "}", "}}"), "](", "\\](");
}

// Of the subject and the rule alone, so that it stays the same while values and lines change.
std::string fingerprint_of(const Finding& finding, const Rendering& how) {
  const std::string place = fmt::format("{} {}", finding.rule.name,
                                        how.repository_path(std::string(finding.subject_name())));
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes_of(place).data(), place.size(), digest.data());
  return boost::algorithm::hex_lower(std::string(digest.begin(), digest.begin() + 8)) + ":1";
}

void write_rule(JsonWriter& json, const Rule& rule) {
  json.begin_object().key("id").string(rule.name);
  for (const std::string_view member : {"shortDescription", "fullDescription", "help"}) {
    json.key(member).begin_object().key("text").string(rule.description).end_object();
  }
  json.end_object();
}

void write_location(JsonWriter& json, const Finding& finding, const Rendering& how) {
  json.begin_object().key("physicalLocation").begin_object();
  json.key("artifactLocation")
      .begin_object()
      .key("uri")
      .string(uri_of(how.repository_path(finding.file)));
  json.end_object().key("region").begin_object();
  json.key("startLine").number(static_cast<std::int64_t>(finding.line.value_or(1)));
  json.end_object().end_object().end_object();
}

void write_notifications(JsonWriter& json, const Report& report, std::size_t results) {
  std::vector<std::string> lines = essential_lines(report);
  lines.insert(lines.begin(), report.headline);
  if (results > most_results)
    lines.push_back(fmt::format("… and {}; --format json has them all",
                                counted(results - most_results, "more result")));
  json.begin_array();
  for (const std::string& line : lines) {
    json.begin_object().key("level").string("note");
    json.key("message")
        .begin_object()
        .key("text")
        .string(message_of({line}))
        .end_object()
        .end_object();
  }
  json.end_array();
}

void write_results(JsonWriter& json, std::span<const Result> results, const Rendering& how) {
  json.begin_array();
  for (const Result& result : results.first(std::min(results.size(), most_results))) {
    const Finding& finding = *result.front();
    std::vector<std::string> lines = lines_of(finding);
    const std::size_t shown = std::min(result.size(), findings_shown_per_subject);
    for (std::size_t i = 1; i < shown; ++i) lines.push_back(result[i]->message);
    if (shown < result.size()) lines.push_back(left_out_sentence(result.size() - shown));
    json.begin_object().key("ruleId").string(finding.rule.name);
    json.key("level").string(finding.outcome.choose("note", "warning", "error", "error"));
    json.key("message").begin_object().key("text").string(message_of(lines)).end_object();
    json.key("locations").begin_array();
    write_location(json, finding, how);
    json.end_array().key("partialFingerprints").begin_object();
    for (const std::string_view name : {"primaryLocationLineHash", "waiCertifyPlace/v1"})
      json.key(name).string(fingerprint_of(finding, how));
    json.end_object();
    json.key("properties").begin_object().key("outcome").string(name_of(finding.outcome));
    json.end_object().end_object();
  }
  json.end_array();
}

}  // namespace

std::string render_sarif(const Report& report, const Rendering& how) {
  std::map<std::string_view, Rule> rules;
  for (const Finding& finding : report.findings) rules.emplace(finding.rule.name, finding.rule);

  std::string out;
  JsonWriter json(out);
  json.begin_object().key("$schema").string(schema).key("version").string("2.1.0");
  json.key("runs").begin_array().begin_object().key("tool").begin_object();
  json.key("driver").begin_object().key("name").string("wai-certify");
  json.key("version").string(how.version).key("rules").begin_array();
  for (const auto& named : rules) write_rule(json, named.second);
  json.end_array().end_object().end_object().key("invocations").begin_array().begin_object();
  // A refused file is a result. GitHub rejects the upload of a run that did not succeed.
  json.key("executionSuccessful").boolean(true);
  const std::vector<Result> results = results_of(report);
  write_notifications(json.key("toolExecutionNotifications"), report, results.size());
  json.key("exitCode").number(exit_status(report.outcome())).end_object().end_array();
  write_results(json.key("results"), results, how);
  json.end_object().end_array().end_object();
  out += '\n';
  return out;
}

}  // namespace wai::report
