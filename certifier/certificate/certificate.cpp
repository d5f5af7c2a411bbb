#include "certifier/certificate/certificate.hpp"

#include <fmt/format.h>

#include "certifier/certificate/differences.hpp"
#include "certifier/json/syntax.hpp"
#include "certifier/lower/lower.hpp"
#include "report/json_writer.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

// Writes members in the order that they have, and notes the first that is out of order.
void write_compactly(report::JsonWriter& json, const json::Value& value,
                     std::optional<json::Value>& misplaced) {
  if (value.is(json::Kind::object)) {
    json.begin_object();
    std::string_view previous;
    for (const json::Value member : value.members()) {
      if (member.key() < previous && !misplaced) misplaced = member;
      previous = member.key();
      write_compactly(json.key(member.key()), member, misplaced);
    }
    json.end_object();
  } else if (value.is(json::Kind::array)) {
    json.begin_array();
    for (const json::Value item : value.items()) write_compactly(json, item, misplaced);
    json.end_array();
  } else if (value.is(json::Kind::string)) {
    json.string(value.string());
  } else {
    json.raw(value.raw());
  }
}

// Says how the file departs from canonical JSON, whatever its content is.
std::optional<Finding> layout_fault(const json::Document& document) {
  const auto fault = [&](std::string_view how, Position position = {}, std::string pointer = "") {
    return Finding{.rule = rules::certificate_layout,
                   .outcome = Outcome::fails,
                   .message = fmt::format("the layout is not canonical: {}", how),
                   .line = position.line,
                   .pointer = std::move(pointer)};
  };
  if (document.encoding() == json::Encoding::utf8_marked)
    return fault("it starts with a byte-order mark");
  if (document.encoding() != json::Encoding::utf8) return fault("it is in UTF-16, not UTF-8");

  std::string compact;
  report::JsonWriter json(compact);
  std::optional<json::Value> misplaced;
  write_compactly(json, document.root(), misplaced);
  if (const std::string_view text = without_final_newline(document.text()); compact != text) {
    const std::string_view rest(std::ranges::mismatch(text, compact).in1, text.end());
    const Position position = json::position_after({text.begin(), rest.begin()});
    if (rest == "\r") return fault("it ends in CRLF, where only LF may stand", position);
    const bool is_space = !rest.empty() && json::is_space(rest.front());
    return fault(fmt::format("it has {} at {}", is_space ? "white space" : "a needless escape",
                             position.words()),
                 position);
  }
  if (!misplaced) return std::nullopt;
  return fault("a member is out of key order", misplaced->position(), misplaced->pointer());
}

void refuse_other_lowering(const json::Value& root) {
  const auto name = member_of(root, "lowering");
  try {
    if (name && name->is(json::Kind::string)) lowering_of(name->string(), "");
  } catch (const Refusal& refusal) {
    name->refuse(refusal.reason);
  }
}

}  // namespace

std::string_view without_final_newline(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text;
}

bool is_written_as(const report::Certificate& certificate, std::string_view text) {
  text = without_final_newline(text);
  bool is_same = true;
  write_certificate(certificate, [&](std::string_view part) {
    is_same = is_same && text.starts_with(part);
    if (is_same) text.remove_prefix(part.size());
  });
  return is_same && text.empty();
}

std::vector<Finding> differences_from(const report::Certificate& recomputed, const File& file) try {
  if (is_written_as(recomputed, file.blob->text())) return {};
  const auto document = read_json(file);
  refuse_other_version(document->root());

  Differences found = differences(recomputed, *document, Source::model);
  std::vector<Finding> findings;
  if (report::any_fails(found.findings))
    findings.push_back(cause_of(found, recomputed, document->root()));
  if (auto layout = layout_fault(*document)) {
    if (found.findings.empty()) layout->message = "the content is right, but " + layout->message;
    findings.push_back(std::move(*layout));
  }
  append(findings, std::move(found.findings));
  if (findings.empty()) throw Bug("two certificates differ, and no difference was found");
  for (Finding& finding : findings) {
    finding.file = file.name;
    const report::CertifiedGraph& first = *recomputed.roles.front().graph;
    if (!finding.node || *finding.node >= first.sources.end_id()) continue;
    finding.origin = first.sources[*finding.node].origin->op;
    finding.message.insert(0, finding.origin->words() + ", ");
  }
  return findings;
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

LoneCertificate check_alone(const File& file) try {
  const auto document = read_json(file);
  refuse_other_version(document->root());
  refuse_other_lowering(document->root());

  LoneCertificate lone;
  try {
    lone.stated = read_certificate(document->root());
  } catch (const Refusal& fault) {
    Finding& finding =
        lone.findings.emplace_back(report::finding_of(fault, rules::certificate_form));
    finding.outcome = Outcome::fails;
    finding.message = "it is not in a certificate's form: " + fault.reason;
    finding.pointer = fault.pointer;
  }
  if (lone.stated) {
    lone.findings = broken_relations(*lone.stated);
    // Writing it again derives `bits`, `k_c`, `fits` and the verdict anew.
    if (!is_written_as(*lone.stated, document->text()))
      append(lone.findings, differences(*lone.stated, *document, Source::itself).findings);
    if (is_partial(*lone.stated)) {
      lone.findings.push_back({.rule = not_imported_rule,
                               .outcome = Outcome::undetermined,
                               .message = "its graph is partial: some operator of its model was "
                                          "not imported, and only the model can say which"});
    }
  }
  if (auto layout = layout_fault(*document)) lone.findings.push_back(std::move(*layout));
  for (Finding& finding : lone.findings) finding.file = file.name;
  return lone;
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

report::Certificate read_consistent(const File& file) {
  LoneCertificate lone = check_alone(file);
  for (const Finding& finding : lone.findings) {
    if (finding.outcome < Outcome::fails || finding.rule == rules::certificate_layout) continue;
    throw Refusal(
        fmt::format("the certificate contradicts itself: {}; `wai-certify check` lists it all",
                    finding.message))
        .in_file(file.name);
  }
  return std::move(lone.stated.value());
}

void refuse_other_version(const json::Value& root) {
  const auto kind = member_of(root, "certificate");
  if (!kind || !kind->is(json::Kind::string) || kind->string() == report::certificate_kind) return;
  kind->refuse(
      fmt::format("it is a \"{}\" certificate, and this program knows only \"{}\"; a later "
                  "wai-certify may read it",
                  report::shortened(kind->string()), report::certificate_kind));
}

}  // namespace wai::certifier
