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

// Of the place alone, so that it stays the same while values and lines change.
std::string fingerprint_of(const Finding& finding) {
  std::string place;
  JsonWriter json(place);
  json.string(finding.rule.name).string(plain_path(finding)).string(finding.subject);
  json.string(finding.graph.value_or("")).string(finding.key.value_or(""));
  json.string(finding.pointer.value_or(""));
  if (finding.node) json.number(finding.node->value);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes_of(place).data(), place.size(), digest.data());
  return boost::algorithm::hex_lower(std::string(digest.begin(), digest.begin() + 16));
}

void write_rule(JsonWriter& json, const Rule& rule) {
  json.begin_object().key("id").string(rule.name);
  for (const std::string_view member : {"shortDescription", "fullDescription", "help"}) {
    json.key(member).begin_object().key("text").string(rule.description).end_object();
  }
  json.end_object();
}

void write_location(JsonWriter& json, const Finding& finding) {
  json.begin_object().key("physicalLocation").begin_object();
  json.key("artifactLocation").begin_object().key("uri").string(uri_of(plain_path(finding)));
  json.end_object().key("region").begin_object();
  json.key("startLine").number(static_cast<std::int64_t>(finding.line.value_or(1)));
  json.end_object().end_object().end_object();
}

void write_notifications(JsonWriter& json, const Report& report) {
  std::vector<std::string> lines = essential_lines(report);
  lines.insert(lines.begin(), report.headline);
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

void write_results(JsonWriter& json, const Report& report) {
  std::map<std::string, std::size_t> occurrences;
  json.begin_array();
  for (const Finding& finding : report.findings) {
    // A code-scanning service would show a pass as an alert.
    if (finding.outcome == Outcome::holds && !finding.is_condition) continue;
    json.begin_object().key("ruleId").string(finding.rule.name);
    json.key("level").string(finding.outcome.choose("note", "warning", "error", "error"));
    json.key("message")
        .begin_object()
        .key("text")
        .string(message_of(lines_of(finding)))
        .end_object();
    json.key("locations").begin_array();
    if (!finding.file.empty()) write_location(json, finding);
    const std::string fingerprint = fingerprint_of(finding);
    json.end_array().key("partialFingerprints").begin_object().key("waiCertifyPlace/v1");
    json.string(fmt::format("{}:{}", fingerprint, ++occurrences[fingerprint])).end_object();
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
  json.key("executionSuccessful").boolean(report.outcome() != Outcome::error);
  write_notifications(json.key("toolExecutionNotifications"), report);
  json.key("exitCode").number(exit_status(report.outcome())).end_object().end_array();
  write_results(json.key("results"), report);
  json.end_object().end_array().end_object();
  out += '\n';
  return out;
}

}  // namespace wai::report
