// Judging one certificate that is in memory. Nothing here touches a file.
#pragma once

#include "certifier/check/certificate/stated.hpp"
#include "report/certificate.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// Both judgements give no finding exactly when all is well, and leave `subject` and `remedy` to the
// caller. Both throw a Refusal, naming the file, for one that is no JSON or of a later version.

// All that is wrong with a certificate by its own words. Its bounds are not recomputed.
// Also throws a Refusal for an unknown lowering.
std::vector<report::Finding> contradictions_in(const SharedBlob& file, const std::string& name);

// How a certificate differs from its model's: the cause first, then each difference in its class.
// A certificate that has the same bytes is not parsed.
std::vector<report::Finding> differences_from(const report::Certificate& recomputed,
                                              const SharedBlob& file, const std::string& name);

// The text without the one LF that the standard's files may end in.
std::string_view without_final_newline(std::string_view text);

// Which model a certificate says that it is for. A member that is missing is empty.
struct CertificateLabel {
  std::string capability{};
  std::string lowering{};
  std::string set_digest{};  // for certify(), so that it uses the certificate's listing
};

CertificateLabel label_of(const json::Value& root);
// From the two ends of a canonical certificate, without reading what lies between them.
std::optional<CertificateLabel> label_if_canonical(std::string_view text);

}  // namespace wai::certifier
