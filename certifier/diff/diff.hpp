// diff/ says what changed from one model or certificate to another, and touches no file. Start at
// diff.cpp, which makes the report. changes.cpp compares two certificates, which `check --base`
// does too, and align.cpp finds the nodes that stand for each other.
#pragma once

#include "certifier/audit/audit.hpp"
#include "certifier/run/compare.hpp"

namespace wai::diff {

namespace rules {
using report::Rule;
constexpr Rule profile_lost{"profile-lost", "A model still meets each profile that it met."};
constexpr Rule profile{"profile", "A model has lost no profile."};
constexpr Rule target_lost{"target-lost", "A model still holds on each target that it held on."};
constexpr Rule wider{"wider", "A node needs more bits than it did."};
constexpr Rule narrower{"narrower", "A node needs fewer bits than it did."};
constexpr Rule added{"added", "A node or a model is new."};
constexpr Rule removed{"removed", "A node or a model has gone."};
}  // namespace rules

// For each node of `now`, the node of `old` that it stands for.
using Alignment = Table<NodeId, std::optional<NodeId>>;

Alignment align(const report::CertifiedGraph& old, const report::CertifiedGraph& now);

struct Changes {
  // "lost acc32: node 6 (conv_transpose) grew from 29 to 33 bits"
  std::string summary;
  // The first is about the profiles. None has a file or a subject.
  std::vector<report::Finding> findings;
  std::vector<report::Section> tables;
  std::vector<report::Chart> charts;
};

Changes changes_between(const report::Certificate& old, const report::Certificate& now);

// One of the two. It has a model, or else the file of its certificate.
struct Version {
  std::string name;
  report::Certificate certificate;
  std::optional<certifier::Model> model{};
  std::optional<certifier::File> file{};
};

struct Options {
  std::vector<audit::Target> targets{};
  certifier::LeftOutTypes left_out{};
  std::function<audit::Settings()> settings{};  // of each audit
  certifier::SampleFiles samples{};
};

// Throws a Refusal that names the file.
report::Report diff(const Version& old, const Version& now, const Options& options);

}  // namespace wai::diff
