#include "certifier/certify.hpp"

namespace wai::certifier {
namespace {

PendingDigest start_digest(const Role& role) {
  if (role.verbatim)
    return std::async(std::launch::deferred, [&role] { return role.verbatim->sha256(); });
  return std::async(launch_for(role.bytes.size()), [&role] { return sha256(role.bytes); });
}

}  // namespace

Certified certify(const Set& set, Listing listing,
                  const std::optional<std::string>& claimed_digest) {
  std::vector<Role> roles = lower(set);
  std::vector<PendingDigest> pending;
  pending.reserve(roles.size());
  for (const Role& role : roles) pending.push_back(start_digest(role));

  report::CertificateWriter writer(set.capability);
  for (const Role& role : roles) {
    const whg1::LoadedGraph loaded = role.load();
    try {
      writer.add_graph(role.name, loaded);
    } catch (const Refusal& refusal) {
      throw role.blame(refusal);
    }
  }

  std::vector<std::string> graph_digests;
  graph_digests.reserve(roles.size());
  for (const PendingDigest& digest : pending) graph_digests.push_back(digest.get());
  if (claimed_digest) listing = listing_of_claim(set, *claimed_digest).value_or(listing);
  const std::string digest = set_digest(set, listing);
  return {std::move(roles), listing, digest,
          std::move(writer).finish(set.lowering, digest, graph_digests)};
}

}  // namespace wai::certifier
