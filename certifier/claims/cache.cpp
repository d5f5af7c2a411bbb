#include "certifier/claims/cache.hpp"

namespace wai::certifier {

void CertificateCache::certify_anew(const Set& set, Source source) try {
  source_.reset();
  refusal_.reset();
  certificate_ = certify(model_.emplace(set));
  verdict_ = verdict_of(certificate_);
  claims_.emplace(model_->roles, files_, text_changes_);
  source_ = source;
} catch (const Refusal& refusal) {
  if (refusal.file == set.file) throw;
  source_ = source;
  refusal_ = refusal;
}

Recomputed CertificateCache::recompute(const OpenedSet& opened, Listing listing) {
  const Set& set = opened.set;
  const Lowering& lowering = lowering_of(set.lowering, set.capability);
  std::map<std::string, SharedBlob> read;
  for (const auto& [name, member] : set.members) {
    if (lowering.reads(name)) read.emplace(name, member.blob);
  }
  for (const auto& [location, blob] : set.external) read.emplace("external " + location, blob);
  if (Source source{&lowering, set.state_channels, std::move(read)}; source != source_)
    certify_anew(set, std::move(source));
  if (refusal_) throw Refusal(*refusal_);
  check_capability(set.capability);

  const SetDigests digests = SetDigests::of(set);
  const std::optional<Listing> claimed = digests.listing_of(opened.claimed_digest());
  return {{set.capability, set.lowering, digests[claimed.value_or(listing)], certificate_.roles},
          verdict_,
          digests,
          claimed,
          opened.listed ? claims_->judge(set, *opened.listed, listing) : JudgedClaims(),
          model_->omissions(),
          notes_on(set, model_->roles)};
}

}  // namespace wai::certifier
