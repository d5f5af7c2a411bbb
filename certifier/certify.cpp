#include "certifier/certify.hpp"

#include <fmt/core.h>

#include "certifier/limits.hpp"

namespace wai::certifier {
namespace {

PendingDigest start_digest(const Role& role) {
  if (role.verbatim)
    return std::async(std::launch::deferred, [&role] { return role.verbatim->sha256(); });
  return std::async(launch_for(role.bytes.size()), [&role] { return sha256(role.bytes); });
}

void add_graph(const Role& role, report::CertificateWriter& writer) {
  const whg1::LoadedGraph loaded = role.load();
  try {
    writer.add_graph(role.name, loaded);
  } catch (const Refusal& refusal) {
    throw role.blame(refusal);
  }
}

// A file that many roles name is bounded once, so that a short set.json cannot ask for hours.
void add_graphs(const Set& set, const std::vector<Role>& roles, report::CertificateWriter& writer) {
  std::map<SharedBlob, std::size_t> first_with;
  std::size_t repeated_bytes = 0;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const Role& role = roles[i];
    const std::size_t first =
        role.verbatim ? first_with.emplace(role.verbatim, i).first->second : i;
    if (first == i) {
      add_graph(role, writer);
    } else if ((repeated_bytes += writer.repeat_graph(role.name, first)) > limits::repeated_bytes) {
      throw Refusal(fmt::format("so many roles name the same file that the certificate would pass "
                                "this program's limit of {} MiB of repeats",
                                limits::repeated_bytes >> 20U))
          .in_file(set.file);
    }
  }
}

}  // namespace

Certified certify(const Set& set, Listing listing,
                  const std::optional<std::string>& claimed_digest) {
  std::vector<Role> roles = lower(set);
  std::vector<PendingDigest> pending;
  pending.reserve(roles.size());
  for (const Role& role : roles) pending.push_back(start_digest(role));
  // A lowered graph's digest starts late and ends last. Until the members' digests are done, the
  // analysis could only take a core from it.
  if (!roles.front().verbatim) {
    for (const auto& member : set.members) member.second.blob->sha256();
  }

  report::CertificateWriter writer(set.capability);
  add_graphs(set, roles, writer);

  std::vector<std::string> graph_digests;
  graph_digests.reserve(roles.size());
  for (const PendingDigest& digest : pending) graph_digests.push_back(digest.get());
  if (claimed_digest) listing = listing_of_claim(set, *claimed_digest).value_or(listing);
  const std::string digest = set_digest(set, listing);
  return {std::move(roles), listing, digest,
          std::move(writer).finish(set.lowering, digest, graph_digests)};
}

}  // namespace wai::certifier
