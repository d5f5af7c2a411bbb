// What a set.json or an index entry claims: the set's digest, and its committed role graphs.
#pragma once

#include "certifier/certify.hpp"
#include "certifier/line_ends.hpp"
#include "certifier/model.hpp"
#include "report/report.hpp"

namespace wai::certifier {

// "<set digest>/<role>.whg1", which is how a role graph's path ends.
std::string role_graph_path(std::string_view set_digest, std::string_view role);

// Whether a claimed path ends so, with the digest in either case.
bool ends_in_role(std::string_view path, std::string_view digest, std::string_view role);

// 64 hex digits, in either case.
bool is_digest(std::string_view text);

// What is known of the files that are claimed to be the roles of one Certified. Links and entries
// can name one of them many times, and it is read once.
class CommittedGraphs {
 public:
  bool same(const Role& role, const Path& path);
  // True for the first few faults, since each explanation reads a graph that may be large.
  bool may_explain() { return ++faults_ <= most_explained; }

 private:
  static constexpr std::size_t most_explained = 16;

  std::map<std::pair<const void*, FileIdentity>, bool> same_;
  std::size_t faults_ = 0;
};

// One finding for a claimed digest, and one for each claimed role graph. Pointers start from the
// manifest. Throws a Refusal for a role graph that exists and cannot be read.
std::vector<report::Finding> judge_claims(const Model& model, const Certified& certified);
// The same for one of many sets that may share files.
std::vector<report::Finding> judge_claims(const Model& model, const Certified& certified,
                                          LineEndHints& hints, CommittedGraphs& committed);

}  // namespace wai::certifier
