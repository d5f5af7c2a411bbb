// check --base: what changed since a revision of the Git repository. base.cpp compares the
// certificates, with revision.hpp to read the old ones and moves.hpp to follow those that moved.
// loosened.cpp compares the policies.
#pragma once

#include "certifier/check/gate.hpp"

namespace wai::certifier {

namespace rules {
constexpr report::Rule base{"base",
                            "Each certificate can be compared with that of the base revision."};
constexpr report::Rule moved{"moved", "A model has another path than it had."};
constexpr report::Rule policy_loosened{"policy-loosened", "The policy asks less than it did."};
constexpr report::Rule target_changed{"target-changed",
                                      "A target file that the policy names has changed."};
}  // namespace rules

struct SinceBase {
  std::vector<report::Finding> findings{};
  report::Section table{};  // a row for each model that changed
  std::string summary{};    // for the headline
};

SinceBase compare_with_base(std::span<const Pair> pairs, const Gate& gate);

// Each file of the base revision, with the place that it has now, unless it has gone.
using Successors = std::map<Path, std::optional<Path>>;

// A sentence for each way in which `now` asks less than `old`.
std::vector<std::string> loosenings(const Policy& old, const Policy& now, const Successors& files);

}  // namespace wai::certifier
