// claims/ deals with what a set.json or an index entry claims: the set's digest, and its committed
// role graphs. Start here, where they are judged. line_ends.hpp and graph_difference.cpp say why a
// claim is false, edits.hpp mends one, and cache.hpp recomputes many sets that share their files.
#pragma once

#include "certifier/claims/line_ends.hpp"
#include "certifier/disk/open.hpp"
#include "certifier/model/model.hpp"
#include "report/report.hpp"

namespace wai::certifier {

namespace rules {
constexpr report::Rule set_digest{"set-digest",
                                  "The claimed set_sha256 is the digest of the set's members."};
constexpr report::Rule role_graph{"role-graph",
                                  "Each committed role graph is that role of the set, as lowered."};
}  // namespace rules

// "<set digest>/<role>.whg1", which is how a role graph's path ends.
std::string role_graph_path(std::string_view set_digest, std::string_view role);
// Whether a claimed path ends so, with the digest in either case.
bool ends_in_role(std::string_view path, std::string_view digest, std::string_view role);

struct JudgedClaims {
  // One for a claimed digest, and one for each claimed role graph. Pointers start from the
  // manifest.
  std::vector<report::Finding> findings{};
  // A claimed digest would hold with other line ends, so new claims would hold only here.
  bool line_ends_changed = false;
};

// For any number of sets that have these very roles. It reads each claimed file once.
class ClaimJudge {
 public:
  ClaimJudge(std::span<const Role> roles, Files& files, TextChanges& text_changes)
      : roles_(roles), files_(files), text_changes_(text_changes) {}

  // `listing` is for messages about a set that claims no digest. Throws a Refusal for a role graph
  // that exists and cannot be read.
  JudgedClaims judge(const Set& set, const ListedSet& listed, Listing listing);

 private:
  report::Finding judge_role(const Role& role, const Path& path, const std::string& claimed,
                             std::span<const std::string> digests);
  bool is_committed_at(const Role& role, const Path& path);

  std::span<const Role> roles_;
  Files& files_;
  TextChanges& text_changes_;
  std::map<std::pair<const void*, FileIdentity>, bool> compared_;
  std::size_t faults_ = 0;
};

// The same for one set, which may claim nothing.
JudgedClaims judge_claims(const Model& model, const OpenedSet& opened, Listing listing,
                          Files& files);

// Adds to the finding the first field that differs in the nodes or, if all of those agree, in the
// tables. Throws a Refusal if `committed` is no graph.
void add_first_difference(const whg1::Pieces& lowered, Bytes committed, report::Finding& finding);

}  // namespace wai::certifier
