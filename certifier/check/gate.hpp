// The parts of the gate that come after the pairing.
#pragma once

#include "certifier/check/find/find.hpp"

namespace wai::certifier {

namespace rules {
constexpr report::Rule missing_certificate{"missing-certificate",
                                           "Every model has a certificate of its own."};
constexpr report::Rule missing_model{
    "missing-model", "A certificate's model is at hand, so that its bounds can be recomputed."};
constexpr report::Rule unreadable{"unreadable",
                                  "Every model, certificate and index can be read and accepted."};
constexpr report::Rule nothing_to_check{"nothing-to-check",
                                        "Each path holds a model, a certificate or an index."};
constexpr report::Rule update{"update", "--update can write all that is stale or missing."};
constexpr report::Rule policy{"policy",
                              "The policy can be read, and each of its entries matches a model."};
constexpr report::Rule unstaged{"unstaged", "The next commit holds each file as it was checked."};
}  // namespace rules

// What one run of the gate works with.
struct Gate {
  const CheckOptions& options;
  const Policies& policies;
  Examiner& examiner;
  Files& files;
};

// What the options, the model's own file and the policy together ask of one model.
struct Requirements {
  Requirements(const FoundModel& model, const CheckOptions& options, const Policies& policies);

  // An entry that states a profile, if this verdict meets that and all else that is required.
  const Policies::Matched* met_by(const report::Verdict& verdict) const;

  std::vector<const Policies::Matched*> entries;
  bounds::Profile profile;
  LeftOutTypes left_out;
};

// Never empty. Safe to call for several pairs at once.
std::vector<report::Finding> judge(const Pair& pair, const Gate& gate);
// The audits that the policy asks for, which are a part of that.
std::vector<report::Finding> judge_targets(const Pair& pair, const Requirements& asked,
                                           const Gate& gate);

// Of the entries that match nothing, or what is excluded.
std::vector<report::Finding> judge_entries(std::span<const Pair> pairs, const Policies& policies);
// Which policies were used, and which were not.
std::vector<std::string> policy_notes(const Inventory& inventory, const Policies& policies);

std::vector<report::Finding> judge_search(const Inventory& inventory);
std::vector<report::Finding> judge_staging(const Staging& staging, std::span<const Pair> pairs,
                                           const Policies& policies);

// "leave it out with --exclude ..."
std::string advice_to_exclude(const Path& path);

// The commands that a person can run next, for the findings of one pair.
class Remedies {
 public:
  Remedies(const Pair& pair, const CheckOptions& options) : pair_(pair), options_(options) {}

  std::string update_command() const;
  std::string audit_command(const std::string& target, const PolicyEntry& entry,
                            const LeftOutTypes& left_out) const;
  std::string for_refused_model() const;
  std::string for_missing_certificate(const Path& path, bool is_taken) const;
  std::string for_damaged_certificate() const;
  std::string for_contradiction() const;
  std::string for_model_to_decide() const;
  std::string for_missing_model() const;
  std::string for_profile(const report::Finding& unmet) const;

  // As it would stand in a command.
  std::string model_words() const;

 private:
  std::string model_options() const;

  const Pair& pair_;
  const CheckOptions& options_;
};

struct Updates {
  std::vector<std::string> worse{};    // a sentence for each verdict that got worse
  std::vector<std::string> changes{};  // one for each file
  std::vector<report::Finding> refused{};
};

enum class Writing : std::uint8_t { what_is_missing, also_what_is_stale };

// Writes only inside the folders that the options name.
Updates update(const Inventory& inventory, std::span<const Pair> pairs, const Gate& gate,
               Writing writing);

}  // namespace wai::certifier
