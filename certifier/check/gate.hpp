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
}  // namespace rules

// Never empty. Safe to call for several pairs at once.
std::vector<report::Finding> judge(const Pair& pair, const CheckOptions& options,
                                   Examiner& examiner);

// The commands that a person can run next, for the findings of one pair.
class Remedies {
 public:
  Remedies(const Pair& pair, const CheckOptions& options) : pair_(pair), options_(options) {}

  std::string update_command() const;
  std::string for_missing_certificate(const Path& path, bool is_taken) const;
  std::string for_damaged_certificate() const;
  std::string for_contradiction() const;
  std::string for_model_to_decide() const;
  std::string for_missing_model() const;
  std::string for_profile(const report::Finding& unmet) const;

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

// Rewrites what is stale and writes what is missing, only inside the folders that the options name.
Updates update(const CheckOptions& options, Files& files);

}  // namespace wai::certifier
