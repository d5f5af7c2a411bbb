#include "certifier/check/certificate.hpp"

#include <fmt/core.h>

#include "certifier/check/certificate/canonical.hpp"
#include "certifier/check/certificate/cause.hpp"
#include "certifier/check/certificate/consistency.hpp"
#include "certifier/check/certificate/differences.hpp"
#include "certifier/check/lines.hpp"
#include "certifier/check/rules.hpp"
#include "certifier/recognise.hpp"

namespace wai::certifier {
namespace {

using report::Finding;

std::vector<Finding> in_file(std::vector<Finding> findings, const std::string& name) {
  for (Finding& finding : findings) finding.file = name;
  return findings;
}

void append(std::vector<Finding>& findings, std::vector<Finding> more) {
  std::ranges::move(more, std::back_inserter(findings));
}

std::vector<Finding> contradictions_in(const std::shared_ptr<const json::Document>& document) try {
  const StatedCertificate stated = read_certificate(document);
  std::vector<Finding> findings = broken_relations(stated);
  const std::string implied = write_certificate(stated);
  if (implied != without_final_newline(document->text())) {
    append(findings, differences(json::Document(implied), *document, Source::itself).findings);
  }
  return findings;
} catch (const Malformed& fault) {
  return {{.rule = rules::certificate_form,
           .outcome = report::Outcome::fails,
           .message = "it is not in a certificate's form: " + fault.reason(),
           .line = Lines(document->text()).at(fault.offset()),
           .pointer = fault.place()}};
}

}  // namespace

std::vector<Finding> contradictions_in(const SharedBlob& file, const std::string& name) try {
  const auto document = read_json(file, name);
  std::vector<Finding> findings = contradictions_in(document);
  if (auto layout = layout_fault(*document)) findings.push_back(std::move(*layout));
  return in_file(std::move(findings), name);
} catch (const Refusal& refusal) {
  throw refusal.in_file(name);
}

std::vector<Finding> differences_from(const report::Certificate& recomputed, const SharedBlob& file,
                                      const std::string& name) try {
  if (without_final_newline(file->text()) == recomputed.text) return {};
  const auto document = read_json(file, name);
  refuse_other_version(document->root());
  const json::Document truth(recomputed.text);
  Differences found = differences(truth, *document, Source::model);

  std::vector<Finding> findings;
  if (auto cause = cause_of(found, truth.root(), recomputed.verdict, document->root())) {
    findings.push_back(std::move(*cause));
  }
  if (auto layout = layout_fault(*document)) {
    if (found.findings.empty()) layout->message = "the content is right, but " + layout->message;
    findings.push_back(std::move(*layout));
  }
  append(findings, std::move(found.findings));
  if (findings.empty()) throw Bug("two certificates differ, and no difference was found");
  return in_file(std::move(findings), name);
} catch (const Refusal& refusal) {
  throw refusal.in_file(name);
}

std::string_view without_final_newline(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text;
}

CertificateLabel label_of(const json::Value& root) {
  return {std::string(text_at(root, "capability")), std::string(text_at(root, "lowering")),
          std::string(text_at(root, "set_sha256"))};
}

// A quote inside a string is escaped, so neither mark can stand in one.
std::optional<CertificateLabel> label_if_canonical(std::string_view text) try {
  constexpr std::size_t end_length = 4096;
  const std::string opening =
      fmt::format(R"(,"certificate":"{}","graphs":[)", report::certificate_kind);
  const bool is_one_line = without_final_newline(text).find('\n') == std::string_view::npos;
  if (!text.starts_with(R"({"capability":")") || !is_one_line) return std::nullopt;
  const std::string_view head = text.substr(0, end_length);
  const std::string_view tail = text.substr(text.size() - head.size());
  const std::size_t open = head.find(opening);
  const std::size_t close = tail.rfind(R"(],"lowering":")");
  if (open == std::string_view::npos || close == std::string_view::npos) return std::nullopt;
  const json::Document ends(
      fmt::format("{}{}{}", head.substr(0, open), opening, tail.substr(close)));
  if (json_kind(ends.root()) != JsonKind::certificate) return std::nullopt;
  return label_of(ends.root());
} catch (const Refusal&) {
  return std::nullopt;
}

}  // namespace wai::certifier
