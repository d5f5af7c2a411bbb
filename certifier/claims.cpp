#include "certifier/claims.hpp"

#include <fmt/core.h>

#include "certifier/check/rules.hpp"
#include "certifier/graph_difference.hpp"
#include "certifier/spelling.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

Finding judge_digest(const Model& model, const Certified& certified, const std::string& claimed,
                     LineEndHints& hints) {
  Finding finding{.rule = rules::set_digest, .file = model.set.file, .pointer = "/set_sha256"};
  if (lower_case(claimed) == certified.set_digest) {
    finding.message =
        model.set.members.size() == 1
            ? "set_sha256 is the digest of the one member"
            : fmt::format("set_sha256 holds with the {} listing", name_of(certified.listing));
    return finding;
  }
  finding.outcome = Outcome::fails;
  finding.message = fmt::format("set_sha256 claims {}, but the members' digest is {}{}",
                                report::shortened(claimed, 64), certified.set_digest,
                                hints.for_digest(model.set, claimed));
  finding.expected = certified.set_digest;
  finding.actual = claimed;
  return finding;
}

// Says what is wrong with one claimed path, if anything is.
std::optional<std::string> role_fault(const Model& model, std::span<const std::string> digests,
                                      const Role& role, const std::string& claimed,
                                      CommittedGraphs& committed) {
  const auto names_folder = [&](const std::string& digest) {
    return ends_in_role(claimed, digest, role.name);
  };
  if (std::ranges::none_of(digests, names_folder)) {
    return fmt::format("the path {} does not end in /{}", claimed,
                       role_graph_path(digests.front(), role.name));
  }
  const Path path = model.folder / claimed;
  if (std::error_code error; !exists(path, error))
    return fmt::format("{} is missing", path.string());
  if (!committed.same(role, path)) {
    return fmt::format("{} differs from the lowered graph", path.string());
  }
  return std::nullopt;
}

// Under a stale digest stands the old graph, which shows what changed. A claim can name any file,
// so only one that is a graph is described.
void add_first_difference(const Role& role, const Path& path, Finding& finding) {
  if (std::error_code error; path.extension() != ".whg1" || !is_regular_file(path, error)) return;
  try {
    const SharedBlob file = read_regular_file(path);
    refuse_foreign_file(file->bytes());
    const whg1::Pieces committed(file->bytes());
    const auto found = first_difference(whg1::read_graph(role.bytes), whg1::read_graph(committed));
    if (!found) return;
    finding.message +=
        fmt::format("; at {}, {} is {} in the committed graph, but the model gives {}",
                    found->place, found->field, found->actual, found->expected);
    finding.node = found->node;
    finding.key = found->field;
    finding.expected = found->expected;
    finding.actual = found->actual;
  } catch (const Refusal& refusal) {
    finding.message += "; the committed file is no graph: " + refusal.detail();
  }
}

void judge_roles(const Model& model, const Certified& certified,
                 const std::vector<std::string>& claimed, CommittedGraphs& committed,
                 std::vector<Finding>& findings) {
  if (claimed.size() != certified.roles.size()) {
    findings.push_back({.rule = rules::role_graph,
                        .outcome = Outcome::fails,
                        .file = model.set.file,
                        .message = fmt::format("roles lists {} graph(s), but the set lowers to {}",
                                               claimed.size(), certified.roles.size()),
                        .pointer = "/roles"});
    return;
  }
  std::vector<std::string> digests{certified.set_digest};
  // With no digest claimed, the folder may be named after either listing.
  if (!model.manifest.claimed_digest) {
    for (const Listing listing : listings) digests.push_back(set_digest(model.set, listing));
  }
  for (std::size_t i = 0; i < claimed.size(); ++i) {
    const Role& role = certified.roles[i];
    const std::optional<std::string> fault =
        role_fault(model, digests, role, claimed[i], committed);
    findings.push_back(
        {.rule = rules::role_graph,
         .outcome = fault ? Outcome::fails : Outcome::holds,
         .file = model.set.file,
         .message = fmt::format("role {}: {}", role.name,
                                fault.value_or("the committed graph is the lowered one")),
         .graph = role.name,
         .pointer = fmt::format("/roles/{}", i)});
    if (fault && committed.may_explain()) {
      add_first_difference(role, model.folder / claimed[i], findings.back());
    }
  }
}

}  // namespace

bool CommittedGraphs::same(const Role& role, const Path& path) {
  const auto compare = [&] { return role.bytes.equals(read_regular_file(path)->bytes()); };
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return compare();
  if (std::cmp_not_equal(status.st_size, role.bytes.size())) return false;
  const void* graph = role.verbatim ? static_cast<const void*>(role.verbatim.get()) : &role;
  const std::pair key(graph, FileIdentity::of(status));
  if (!same_.contains(key)) same_.emplace(key, compare());
  return same_.at(key);
}

std::string role_graph_path(std::string_view set_digest, std::string_view role) {
  return fmt::format("{}/{}.whg1", set_digest, role);
}

bool ends_in_role(std::string_view path, std::string_view digest, std::string_view role) {
  const std::string ending = role_graph_path(digest, role);
  if (path.size() < ending.size()) return false;
  const std::size_t start = path.size() - ending.size();
  return (start == 0 || path[start - 1] == '/') &&
         lower_case(path.substr(start, digest.size())) == digest &&
         path.ends_with(std::string_view(ending).substr(digest.size()));
}

bool is_digest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

std::vector<Finding> judge_claims(const Model& model, const Certified& certified) {
  LineEndHints hints;
  CommittedGraphs committed;
  return judge_claims(model, certified, hints, committed);
}

std::vector<Finding> judge_claims(const Model& model, const Certified& certified,
                                  LineEndHints& hints, CommittedGraphs& committed) {
  std::vector<Finding> findings;
  if (const auto& digest = model.manifest.claimed_digest)
    findings.push_back(judge_digest(model, certified, *digest, hints));
  if (const auto& roles = model.manifest.claimed_roles)
    judge_roles(model, certified, *roles, committed, findings);
  return findings;
}

}  // namespace wai::certifier
