// audit/ answers whether a model runs exactly on a target, and touches no file. Start at audit.cpp,
// which gathers the findings. rounds.hpp proves and searches while a condition of judged_nodes.hpp
// is open. wording.hpp makes sentences of the objections, premises.hpp of what a "holds" rests on,
// summary.hpp the headline and the sections, and witness.hpp the files that show a refutation.
// siblings.hpp tries the targets that are nearly the same, and matrix.hpp makes one report of many
// audits.
#pragma once

#include "certifier/analysis/analysis.hpp"
#include "certifier/audit/summary.hpp"
#include "certifier/audit/witness.hpp"
#include "certifier/model/model.hpp"
#include "certifier/model/omissions.hpp"

namespace wai::audit {

// What is said of a model, apart from the target.
struct Claims {
  std::string set_digest{};
  std::vector<report::Finding> judged{};                 // those of its set.json
  std::optional<certifier::File> vendors_certificate{};  // parsed
  certifier::LeftOutTypes left_out{};
};

// Each throws a Refusal that names the file.

// A report for each target. The model is proved once for all, and each has the whole time limit.
std::vector<report::Report> audit_model(const certifier::Model& model, const Claims& claims,
                                        std::span<const Target> targets, Witnesses witnesses,
                                        const Settings& settings);

inline report::Report audit_model(const certifier::Model& model, const Claims& claims,
                                  const Target& target, Witnesses witnesses,
                                  const Settings& settings) {
  return std::move(
      audit_model(model, claims, {&target, 1}, std::move(witnesses), settings).front());
}

// At best undetermined, unless the basis is a trusted certificate.
report::Report audit_certificate(const certifier::File& file, Basis basis, const Target& target);

}  // namespace wai::audit
