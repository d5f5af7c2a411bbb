// The audit of a claim that a model runs exactly on a target. Nothing here touches a file.
#pragma once

#include "certifier/audit/report_builder.hpp"
#include "certifier/model.hpp"

namespace wai::audit {

// Each throws a Refusal that names the file.

// `vendors` is a certificate to cross-check, or null.
Audit audit_model(const certifier::Model& model, const certifier::NamedFile* vendors,
                  const Target& target, const Names& names, const Settings& settings);

// At best undetermined, unless its intervals are `trusted`.
Audit audit_certificate(const certifier::NamedFile& file, bool trusted, const Target& target);

constexpr std::string_view out_of_time =
    "The time limit ended the work early, so more might be proved or found; --time-limit raises "
    "it.";

}  // namespace wai::audit
