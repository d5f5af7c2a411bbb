#include "certifier/claims/claims.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

using report::Finding;
using report::Outcome;

// Each explanation reads a graph that may be large.
constexpr std::size_t most_explained = 16;

Finding judge_digest(const Set& set, const SetDigests& digests, const std::string& claimed,
                     Listing otherwise) {
  if (const std::optional<Listing> listing = digests.listing_of(claimed)) {
    return {.rule = rules::set_digest,
            .outcome = Outcome::holds,
            .message = set.members.size() == 1
                           ? "set_sha256 is the digest of the one member"
                           : fmt::format("set_sha256 holds with the {} listing", name_of(*listing)),
            .pointer = "/set_sha256"};
  }
  return {.rule = rules::set_digest,
          .outcome = Outcome::fails,
          .message = fmt::format("set_sha256 claims {}, but the members' digest is {}",
                                 report::shortened(claimed, 64), digests[otherwise]),
          .pointer = "/set_sha256",
          .expected = digests[otherwise],
          .actual = claimed};
}

// The digest that the claims were written for.
std::string digest_behind(const Manifest& manifest) {
  if (is_digest(manifest.claimed_digest.value_or(""))) return *manifest.claimed_digest;
  if (!manifest.claimed_roles || manifest.claimed_roles->empty()) return "";
  const Path first = manifest.claimed_roles->front();
  const auto folder =
      std::ranges::find_if(first, [](const Path& part) { return is_digest(part.native()); });
  return folder == first.end() ? "" : folder->string();
}

}  // namespace

std::string role_graph_path(std::string_view set_digest, std::string_view role) {
  return fmt::format("{}/{}.whg1", set_digest, role);
}

bool ends_in_role(std::string_view path, std::string_view digest, std::string_view role) {
  const std::string ending = role_graph_path(digest, role);
  if (path.size() < ending.size()) return false;
  const std::size_t start = path.size() - ending.size();
  return (start == 0 || path[start - 1] == '/') &&
         report::lower_case(path.substr(start, digest.size())) == digest &&
         path.ends_with(std::string_view(ending).substr(digest.size()));
}

bool ClaimJudge::is_committed_at(const Role& role, const Path& path) {
  std::error_code error;
  if (const std::uintmax_t size = file_size(path, error); !error && size != role.bytes.size())
    return false;
  const void* graph = role.verbatim ? static_cast<const void*>(role.verbatim.get()) : &role;
  const std::pair key(graph, identity_of(path).value_or(FileIdentity()));
  if (!compared_.contains(key))
    compared_.emplace(key, role.bytes.equals(files_.read(path).blob->bytes()));
  return compared_.at(key);
}

Finding ClaimJudge::judge_role(const Role& role, const Path& path, const std::string& claimed,
                               std::span<const std::string> digests) {
  const auto with = [&](Outcome outcome, std::string_view words) {
    return Finding{.rule = rules::role_graph,
                   .outcome = outcome,
                   .message = fmt::format("role {}: {}", role.name, words),
                   .graph = role.name};
  };
  std::error_code error;
  const bool is_named_right = std::ranges::any_of(
      digests, [&](const std::string& digest) { return ends_in_role(claimed, digest, role.name); });
  if (is_named_right && !exists(path, error))
    return with(Outcome::fails, path.string() + " is missing");
  if (is_named_right && is_committed_at(role, path))
    return with(Outcome::holds, "the committed graph is the lowered one");

  Finding finding = with(Outcome::fails,
                         is_named_right ? path.string() + " differs from the lowered graph"
                                        : fmt::format("the path {} does not end in /{}", claimed,
                                                      role_graph_path(digests.front(), role.name)));
  // Under a stale digest stands the old graph, which shows what changed. A claim can name any file,
  // so only one that is a graph is described.
  if (++faults_ > most_explained || path.extension() != ".whg1" || !is_regular_file(path, error))
    return finding;
  try {
    const File committed = files_.read(path);
    refuse_foreign_file(committed);
    add_first_difference(role.bytes, committed.blob->bytes(), finding);
  } catch (const Refusal& refusal) {
    finding.message += "; the committed file is no graph: " + refusal.detail();
  }
  return finding;
}

JudgedClaims ClaimJudge::judge(const Set& set, const ListedSet& listed, Listing listing) {
  const auto& claimed_digest = listed.manifest().claimed_digest;
  const auto& claimed_roles = listed.manifest().claimed_roles;
  const SetDigests digests = SetDigests::of(set);
  JudgedClaims judged;
  std::vector<Finding>& findings = judged.findings;
  if (claimed_digest) findings.push_back(judge_digest(set, digests, *claimed_digest, listing));

  if (claimed_roles && claimed_roles->size() != roles_.size()) {
    findings.push_back({.rule = rules::role_graph,
                        .outcome = Outcome::fails,
                        .message = fmt::format("roles lists {} graph(s), but the set lowers to {}",
                                               claimed_roles->size(), roles_.size()),
                        .pointer = "/roles"});
  } else if (claimed_roles) {
    std::vector folders{digests[digests.listing_of(claimed_digest.value_or("")).value_or(listing)]};
    // With no digest claimed, the folder may be named after either listing.
    if (!claimed_digest) append(folders, {digests[Listing::space], digests[Listing::sha256sum]});
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      const std::string& claimed = claimed_roles->at(i);
      findings.push_back(judge_role(roles_[i], listed.folder() / claimed, claimed, folders));
      findings.back().pointer = fmt::format("/roles/{}", i);
    }
  }

  for (Finding& finding : findings) finding.file = set.file;
  const auto first_false = std::ranges::find(findings, Outcome(Outcome::fails), &Finding::outcome);
  if (first_false == findings.end()) return judged;
  if (const auto change = text_changes_.find(set, digest_behind(listed.manifest()))) {
    first_false->message += change->clause;
    judged.line_ends_changed = change->of_line_ends;
  }
  return judged;
}

JudgedClaims judge_claims(const Model& model, const OpenedSet& opened, Listing listing,
                          Files& files) {
  if (!opened.listed) return {};
  TextChanges text_changes;
  return ClaimJudge(model.roles, files, text_changes).judge(model.set, *opened.listed, listing);
}

}  // namespace wai::certifier
