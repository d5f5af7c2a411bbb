#include "certifier/check/judge.hpp"

#include <fmt/core.h>

#include <charconv>

#include "certifier/check/rules.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using bounds::Profile;
using report::Finding;
using report::Outcome;
using report::shell_word;

// So that a name that starts with '-' is not taken for a flag.
std::string path_word(const Path& path) {
  const std::string text = path.string();
  return shell_word(text.size() > 1 && text.starts_with('-') ? "./" + text : text);
}

class Judge {
 public:
  Judge(const Pair& pair, const CheckOptions& options, Examiner& examiner)
      : model_(pair.model), certificate_(pair.certificate), options_(options), examiner_(examiner) {
    if (certificate_) certificate_name_ = argument_name(certificate_->where.path);
  }

  std::vector<Finding> run() && {
    if (model_ && model_->damage) add_damage(*model_->damage);
    if (certificate_ && certificate_->damage) add_damage(*certificate_->damage);
    if (model_ && model_->recomputed) judge_model(*model_->recomputed);
    if (!model_ && !certificate_->damage) judge_alone();
    for (Finding& finding : findings_)
      finding.subject = model_ ? model_->subject : certificate_name_;
    return std::move(findings_);
  }

 private:
  std::string model_name() const { return argument_name(model_->where.path); }

  std::string capability_words() const {
    return options_.capability ? " --capability " + shell_word(*options_.capability) : "";
  }

  // The PATHs that led here, with every option that bears on what is found and paired.
  std::string update_command() const {
    if (model_->where.name.empty() || (certificate_ && certificate_->where.name.empty())) {
      return "wai-certify MODEL -o CERTIFICATE";  // a pipe cannot be updated
    }
    std::string command = "wai-certify check";
    for (std::size_t i = 0; i < options_.paths.size(); ++i) {
      const bool led_here = (model_ && model_->where.argument == i) ||
                            (certificate_ && certificate_->where.argument == i);
      if (led_here || options_.paths.size() == 1) command += ' ' + path_word(options_.paths[i]);
    }
    if (model_ && model_->is_given) command += " --set " + path_word(*options_.model);
    if (options_.root) command += " --root " + path_word(*options_.root);
    for (const std::string& glob : options_.excluded) command += " --exclude " + shell_word(glob);
    if (options_.listing != Listing::space)
      command += fmt::format(" --listing {}", name_of(options_.listing));
    return command + capability_words() + " --update";
  }

  void add(std::vector<Finding> findings, const std::string& remedy) {
    for (Finding& finding : findings) {
      if (finding.outcome != Outcome::holds) finding.remedy = remedy;
      findings_.push_back(std::move(finding));
    }
  }

  void add_damage(const Refusal& refusal) {
    Finding finding = finding_of(refusal, rules::unreadable);
    if (finding.file != (model_ ? model_name() : certificate_name_))
      finding.message = refusal.message();
    if (model_ && model_->recomputed && model_->certificate_name() == certificate_->where.name) {
      finding.remedy = fmt::format("to write it anew: rm {} && {}",
                                   path_word(certificate_->where.path), update_command());
    }
    findings_.push_back(std::move(finding));
  }

  std::optional<std::size_t> line_in_manifest(std::string_view key) const {
    if (!model_->entry) return std::nullopt;
    return model_->lines->at(model_->entry->find(key).value_or(*model_->entry).offset());
  }

  void judge_model(const Recomputed& recomputed) {
    std::vector<Finding> differences = certificate_ ? compare(recomputed) : std::vector<Finding>();
    const auto is_stale = [](const Finding& one) { return one.outcome != Outcome::holds; };
    const std::string remedy = std::ranges::any_of(differences, is_stale) ||
                                       std::ranges::any_of(recomputed.claims, is_stale)
                                   ? "if the change is meant: " + update_command()
                                   : "";
    // The cause and the verdict come before a list of differences that may be long.
    if (!differences.empty()) {
      add({differences.front()}, remedy);
      differences.erase(differences.begin());
    }
    if (!certificate_) add_missing_certificate();
    const Profile required =
        std::min(options_.required, model_->manifest.required.value_or(Profile::acc64));
    judge_profile(recomputed.certificate->verdict, required, model_name());
    findings_.back().line = line_in_manifest("require");
    std::vector<Finding> claims = recomputed.claims;
    for (Finding& claim : claims) {
      claim.line =
          line_in_manifest(claim.rule.name == rules::set_digest.name ? "set_sha256" : "roles");
      claim.pointer = model_->pointer + claim.pointer.value_or("");
    }
    add(std::move(claims), remedy);
    add(std::move(differences), remedy);
  }

  std::vector<Finding> compare(const Recomputed& recomputed) try {
    if (certificate_->damage) return {};
    const std::string& stated_digest = certificate_->label->set_digest;
    const Listing listing = listing_for(recomputed, stated_digest, options_.listing);
    std::vector<Finding> findings = differences_from(*certificate_in(recomputed, listing),
                                                     certificate_->blob, certificate_name_);
    if (findings.empty()) {
      const bool has_listing = recomputed.digests[0] != recomputed.digests[1];
      return {{.rule = rules::certificate,
               .file = certificate_name_,
               .message = fmt::format("{} is the recomputed certificate, byte for byte{}",
                                      certificate_name_,
                                      has_listing && !recomputed.claimed_listing
                                          ? fmt::format(", with the {} listing", name_of(listing))
                                          : "")}};
    }
    findings.front().message = fmt::format("{}: {}{}", certificate_name_, findings.front().message,
                                           examiner_.line_end_hint(*model_, stated_digest));
    return findings;
  } catch (const Refusal& refusal) {
    add_damage(refusal);
    return {};
  }

  void add_missing_certificate() {
    const auto name = model_->certificate_name();
    const Path path = model_->where.path.parent_path() /
                      name.value_or(Path(model_->where.name).stem().string() + ".cert.json");
    std::error_code error;
    const bool is_taken = exists(symlink_status(path, error));
    Finding finding{.rule = rules::missing_certificate,
                    .outcome = Outcome::fails,
                    .file = model_name(),
                    .message = "no certificate was found for this model",
                    .remedy = "to write it: " + update_command(),
                    .line = line_in_manifest("name")};
    if (is_taken && name) {
      finding.message += fmt::format(
          "; {} is there, but it is damaged, excluded or not this model's", path.string());
      finding.remedy =
          fmt::format("to write it, move {} away and run: {}", path_word(path), update_command());
    } else if (!name && model_->content == Content::index) {
      finding.remedy = "to write it, give the entry a \"name\" and run: " + update_command();
    } else if (!name) {
      finding.remedy =
          fmt::format("to write it: wai-certify {}{} -o {}", path_word(model_->where.path),
                      model_->entry ? "" : capability_words(),
                      is_taken || model_->where.name.empty() ? "NAME.cert.json" : path_word(path));
    }
    findings_.push_back(std::move(finding));
  }

  // An entry of an index is no MODEL on a command line, but its certificate can be explained.
  std::string explain_command(const report::Failure& failure) const {
    const bool by_model = model_ && model_->content != Content::index;
    if (!by_model && !certificate_) return update_command();
    return fmt::format(
        "wai-certify explain {}{}{}",
        path_word(by_model ? model_->where.path : certificate_->where.path),
        by_model && !model_->entry ? capability_words() : "",
        failure.where == "node"
            ? " --node " + shell_word(fmt::format("{}:{}", failure.graph, failure.index))
            : "");
  }

  void judge_profile(const report::Verdict& verdict, Profile required, const std::string& file) {
    Finding finding{.rule = rules::profile, .file = file};
    if (const auto& failure = verdict.first_failure(required)) {
      finding.outcome = Outcome::fails;
      finding.message =
          fmt::format("{} is required and not met at {}", name_of(required), describe(*failure));
      finding.remedy = "to see where the bits go: " + explain_command(*failure);
      finding.graph = failure->graph;
      if (failure->where == "node") finding.node = NodeId{failure->index};
      finding.key = failure->misfit.key;
    } else {
      finding.message =
          fmt::format("{}{} is met", model_ ? "" : "by the certificate's own bounds, ",
                      name_of(verdict.meets(Profile::acc32) ? Profile::acc32 : Profile::acc64));
    }
    findings_.push_back(std::move(finding));
  }

  void judge_alone() try {
    const std::string word = path_word(certificate_->where.path);
    std::vector<Finding> contradictions = contradictions_in(certificate_->blob, certificate_name_);
    const bool is_consistent = contradictions.empty();
    add(std::move(contradictions), "to write it anew from its model: wai-certify MODEL -o " + word);

    const bool is_accepted =
        is_consistent && options_.no_model && certificate_->where.scope == Scope::named;
    Finding finding{
        .rule = is_accepted ? rules::certificate_consistency : rules::missing_model,
        .outcome = is_accepted ? Outcome::holds : Outcome::undetermined,
        .file = certificate_name_,
        .message = fmt::format("{}its bounds were not recomputed, for no model was found",
                               is_consistent ? "it is consistent with itself, but " : "")};
    if (!is_accepted && is_consistent) {
      finding.remedy = fmt::format(
          "name its model: wai-certify check {0} --set MODEL; or accept it "
          "without: wai-certify check {0} --no-model",
          word);
    }
    findings_.push_back(std::move(finding));
    if (std::ranges::count(findings_, Outcome::fails, &Finding::outcome) != 0) return;
    const StatedCertificate stated =
        read_certificate(read_json(certificate_->blob, certificate_name_));
    judge_profile(stated.verdict, options_.required, certificate_name_);
  } catch (const Refusal& refusal) {
    add_damage(refusal.in_file(certificate_name_));
  }

  const FoundModel* model_;
  const FoundCertificate* certificate_;
  const CheckOptions& options_;
  Examiner& examiner_;
  std::string certificate_name_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> judge(const Pair& pair, const CheckOptions& options, Examiner& examiner) {
  return Judge(pair, options, examiner).run();
}

// A place in a JSON file reads "/pointer (line 3, column 14)", or is one half of that.
Finding finding_of(const Refusal& refusal, const report::Rule& rule) {
  Finding finding{
      .rule = rule, .outcome = Outcome::error, .file = refusal.file(), .message = refusal.detail()};
  const std::string& place = refusal.place();
  if (place.starts_with('/')) finding.pointer = place.substr(0, place.rfind(" (line "));
  constexpr std::string_view mark = "line ";
  if (const std::size_t at = place.rfind(mark); at != std::string::npos) {
    std::size_t line = 0;
    std::from_chars(place.data() + at + mark.size(), place.data() + place.size(), line);
    if (line != 0) finding.line = line;
  }
  return finding;
}

}  // namespace wai::certifier
