// The findings for one model, one certificate, or the two together.
#include <fmt/format.h>

#include "certifier/certificate/certificate.hpp"
#include "certifier/check/gate.hpp"
#include "report/verdict.hpp"

namespace wai::certifier {
namespace {

using bounds::Profile;
using report::Finding;
using report::Outcome;

class Judge {
 public:
  Judge(const Pair& pair, const Gate& gate)
      : pair_(pair),
        model_(pair.model),
        certificate_(pair.certificate),
        gate_(gate),
        options_(gate.options),
        examiner_(gate.examiner),
        remedies_(pair, options_) {
    if (certificate_) certificate_name_ = argument_name(certificate_->where.path);
  }

  std::vector<Finding> run() && {
    if (model_ && model_->refusal) add_refusal(*model_->refusal, remedies_.for_refused_model());
    if (certificate_ && certificate_->refusal)
      add_refusal(*certificate_->refusal, remedies_.for_damaged_certificate());
    if (model_ && model_->recomputed) judge_model(*model_->recomputed);
    if (!model_ && !certificate_->refusal) judge_alone();
    for (Finding& finding : findings_) finding.subject = pair_.subject();
    return std::move(findings_);
  }

 private:
  std::string model_name() const { return argument_name(model_->where.path); }

  void add(std::vector<Finding> findings, const std::string& remedy) {
    for (Finding& finding : findings) {
      if (finding.outcome != Outcome::holds) finding.remedy = remedy;
      findings_.push_back(std::move(finding));
    }
  }

  void add_refusal(const Refusal& refusal, const std::string& remedy) {
    Finding finding = report::finding_of(refusal, rules::unreadable);
    if (finding.file != (model_ ? model_name() : certificate_name_))
      finding.message = refusal.message();
    add({finding}, remedy);
  }

  void add_profile(const report::Verdict& verdict, Profile required, const std::string& file) {
    Finding& finding = findings_.emplace_back(judge_profile(verdict, required));
    finding.file = file;
    if (finding.outcome != Outcome::holds) finding.remedy = remedies_.for_profile(finding);
    if (model_ && !is_foreign(model_->kind)) {
      const std::string advice =
          advice_to_fit(remedies_.model_words(), verdict,
                        finding.outcome == Outcome::holds ? Profile::acc32 : required);
      finding.remedy += (finding.remedy.empty() || advice.empty() ? "" : "; ") + advice;
    }
    if (finding.outcome == Outcome::holds && !model_)
      finding.message.insert(0, "by the certificate's own bounds, ");
  }

  std::optional<std::size_t> line_in_manifest(std::string_view key) const {
    if (!model_->entry) return std::nullopt;
    return model_->entry->find(key).value_or(*model_->entry).position().line;
  }

  void judge_model(const Recomputed& recomputed) {
    std::vector<Finding> differences = compare(recomputed);
    std::vector<Finding> claims = recomputed.claims.findings;
    const std::string remedy = examiner_.line_ends_changed(pair_)
                                   ? std::string(line_end_remedy)
                                   : "if the change is meant: " + remedies_.update_command();
    // The cause and the verdict come before a list of differences that may be long.
    if (!differences.empty()) {
      add({differences.front()}, remedy);
      differences.erase(differences.begin());
    }
    if (!certificate_) add_missing_certificate();
    const Requirements asked(*model_, options_, gate_.policies);
    add_profile(recomputed.verdict, asked.profile, model_name());
    findings_.back().line = line_in_manifest("require");
    for (const Policies::Matched* one : asked.entries) {
      if (one->entry.required == asked.profile && recomputed.verdict.unmet(asked.profile))
        findings_.back().message +=
            fmt::format("; {}, line {}, requires it", one->policy.file, one->entry.line);
    }
    append(findings_, judge_targets(pair_, asked, gate_));

    for (Finding& claim : claims) {
      claim.line = line_in_manifest(claim.rule == rules::set_digest ? "set_sha256" : "roles");
      claim.pointer = model_->pointer + claim.pointer.value_or("");
    }
    for (Finding& cut : judge_cuts(recomputed.omissions, asked.left_out, model_name())) {
      if (cut.outcome != Outcome::holds && !asked.entries.empty())
        cut.remedy += ", or list it in the policy's \"leave_out\"";
      findings_.push_back(std::move(cut));
    }
    add(std::move(claims), remedy);
    add(std::move(differences), remedy);
  }

  std::vector<Finding> compare(const Recomputed& recomputed) try {
    if (!certificate_ || certificate_->refusal) return {};
    if (pair_.equal_in) {
      const bool names_listing =
          recomputed.digests.depends_on_listing() && !recomputed.claimed_listing;
      return {{.rule = rules::certificate,
               .outcome = Outcome::holds,
               .file = certificate_name_,
               .message = fmt::format(
                   "{} is the recomputed certificate, byte for byte{}", certificate_name_,
                   names_listing ? fmt::format(", with the {} listing", name_of(*pair_.equal_in))
                                 : "")}};
    }
    const Listing listing =
        recomputed.listing_for(certificate_->stated("set_sha256"), options_.listing);
    std::vector<Finding> findings =
        differences_from(recomputed.certificate_in(listing), certificate_->file);
    findings.at(0).message =
        fmt::format("{}: {}{}", certificate_name_, findings.at(0).message,
                    examiner_.text_change(pair_).value_or(TextChange()).clause);
    return findings;
  } catch (const Refusal& refusal) {
    add_refusal(refusal, remedies_.for_damaged_certificate());
    return {};
  }

  void add_missing_certificate() {
    const auto name = model_->certificate_name();
    const Path path = model_->where.path.parent_path() / model_->suggested_certificate_name();
    const bool is_taken = is_there(path);
    findings_.push_back(
        {.rule = rules::missing_certificate,
         .outcome = Outcome::fails,
         .file = model_name(),
         .message =
             "no certificate was found for this model" +
             (is_taken && name
                  ? fmt::format("; {} is there, but it is {}damaged, excluded or not this model's",
                                path.string(), options_.staged ? "not staged, or is " : "")
                  : ""),
         .remedy = model_->recomputed->claims.line_ends_changed
                       ? std::string(line_end_remedy)
                       : remedies_.for_missing_certificate(path, is_taken),
         .line = line_in_manifest("name")});
  }

  void judge_alone() try {
    const LoneCertificate lone = check_alone(certificate_->file);
    const bool is_consistent = lone.findings.empty();
    for (const Finding& finding : lone.findings) {
      const bool needs_model =
          finding.outcome == Outcome::undetermined && finding.rule != rules::certificate_reading;
      add({finding}, needs_model ? remedies_.for_model_to_decide() : remedies_.for_contradiction());
    }

    const bool is_accepted =
        is_consistent && options_.no_model && certificate_->where.scope == Scope::named;
    add({{.rule = is_accepted ? rules::certificate_consistency : rules::missing_model,
          .outcome = is_accepted ? Outcome::holds : Outcome::undetermined,
          .file = certificate_name_,
          .message = fmt::format("{}its bounds were not recomputed, for no model was found",
                                 is_consistent ? "it is consistent with itself, but " : "")}},
        is_consistent ? remedies_.for_missing_model() : "");
    if (!report::any_fails(lone.findings))
      add_profile(verdict_of(lone.stated.value()), options_.required, certificate_name_);
  } catch (const Refusal& refusal) {
    add_refusal(refusal, "");
  }

  const Pair& pair_;
  const FoundModel* model_;
  const FoundCertificate* certificate_;
  const Gate& gate_;
  const CheckOptions& options_;
  Examiner& examiner_;
  Remedies remedies_;
  std::string certificate_name_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> judge(const Pair& pair, const Gate& gate) { return Judge(pair, gate).run(); }

}  // namespace wai::certifier
