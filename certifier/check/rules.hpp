// The kinds of finding that `check` gives. docs/check.md lists them.
#pragma once

#include "report/report.hpp"

namespace wai::certifier::rules {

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
constexpr report::Rule missing_certificate{"missing-certificate",
                                           "Every model has a certificate of its own."};
constexpr report::Rule missing_model{
    "missing-model", "A certificate's model is at hand, so that its bounds can be recomputed."};
constexpr report::Rule set_digest{"set-digest",
                                  "The claimed set_sha256 is the digest of the set's members."};
constexpr report::Rule role_graph{"role-graph",
                                  "Each committed role graph is that role of the set, as lowered."};
constexpr report::Rule profile{"profile", "The model meets the required accumulator profile."};
constexpr report::Rule unreadable{"unreadable",
                                  "Every model, certificate and index can be read and accepted."};
constexpr report::Rule nothing_to_check{"nothing-to-check",
                                        "Each path holds a model, a certificate or an index."};
constexpr report::Rule update{"update", "--update can write all that is stale or missing."};

}  // namespace wai::certifier::rules
