// certificate/ judges a certificate that someone else wrote; start at certificate.cpp. With its
// model, only the recomputed bytes hold, and differences.hpp explains any others. Without it,
// read.cpp makes a value of the text, and consistency.cpp tests what the standard's rules force on
// that value (relations.hpp).
#pragma once

#include "certifier/set/set.hpp"
#include "report/certificate.hpp"
#include "report/report.hpp"

namespace wai::certifier {

namespace rules {
constexpr report::Rule certificate{
    "certificate", "A certificate has the same bytes as the one recomputed from its model."};
constexpr report::Rule certificate_value{
    "certificate-value", "Each member that the standard fixes has the value that the model gives."};
constexpr report::Rule certificate_reading{
    "certificate-reading",
    "Each member whose form is this program's reading of the standard agrees with that reading."};
constexpr report::Rule certificate_layout{"certificate-layout",
                                          "A certificate is written as canonical JSON."};
constexpr report::Rule certificate_form{
    "certificate-form", "A certificate has the members and types that the standard gives it."};
constexpr report::Rule certificate_consistency{"certificate-consistency",
                                               "A certificate does not contradict itself."};
}  // namespace rules

// Past this many in one certificate, findings are only counted.
constexpr std::size_t most_differences = 50'000;

// The text without the one LF that the standard's files may end in.
std::string_view without_final_newline(std::string_view text);
bool is_written_as(const report::Certificate& certificate, std::string_view text);

// Both judgements give no finding exactly when all is well, and leave `subject` and `remedy` to the
// caller. Both throw a Refusal, naming the file, for one that is no JSON or of a later version.

// How a certificate differs from its model's: the cause first, then each difference in its class.
std::vector<report::Finding> differences_from(const report::Certificate& recomputed,
                                              const File& file);

struct LoneCertificate {
  // Nothing if the file is not in a certificate's form. Trust none of it while a finding fails.
  std::optional<report::Certificate> stated;
  std::vector<report::Finding> findings;
};

// All that is wrong with a certificate by its own words. Its bounds are not recomputed. Also throws
// a Refusal for an unknown lowering.
LoneCertificate check_alone(const File& file);

// What it states, in any layout. Throws a Refusal if it contradicts itself.
report::Certificate read_consistent(const File& file);

// Throws a Refusal if the document says that it is another kind or version of certificate.
void refuse_other_version(const json::Value& root);

// The two steps of check_alone().

// Throws a Refusal with a pointer. The members that follow from others are not read.
report::Certificate read_certificate(const json::Value& root);
// What the graph rules, the tensor policies, the operators' rules and the lowering force on a
// certificate, and this one breaks. Each relation holds for every model, so none is a guess.
std::vector<report::Finding> broken_relations(const report::Certificate& stated);

}  // namespace wai::certifier
