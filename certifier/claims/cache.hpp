// Sets that are certified one after another, and may well name the same files.
#pragma once

#include <tuple>

#include "certifier/claims/claims.hpp"
#include "certifier/lower/lower.hpp"

namespace wai::certifier {

// What is kept of a set once its weights are let go.
struct Recomputed {
  report::Certificate certificate;
  report::Verdict verdict;
  SetDigests digests;
  std::optional<Listing> claimed_listing;  // if a claimed digest holds
  JudgedClaims claims;
  Omissions omissions;
  std::vector<std::string> notes;  // on ignored members

  // The listing that its certificate must carry: the claimed one, else that of `stated_digest`.
  Listing listing_for(std::string_view stated_digest, Listing otherwise) const {
    return claimed_listing.value_or(digests.listing_of(stated_digest).value_or(otherwise));
  }
  report::Certificate certificate_in(Listing listing) const {
    return {certificate.capability, certificate.lowering, digests[listing], certificate.roles};
  }
};

// A set that lowers the same files in the same way as the one before it takes over that one's
// graphs, so that a short index cannot ask for hours.
class CertificateCache {
 public:
  CertificateCache(Files& files, TextChanges& text_changes)
      : files_(files), text_changes_(text_changes) {}

  // Throws a Refusal that names the file.
  Recomputed recompute(const OpenedSet& opened, Listing listing);
  // Of the set that was recomputed last, if that was not refused.
  const std::vector<Role>& last_roles() const { return model_.value().roles; }

 private:
  // All that a set's graphs depend on.
  using Source =
      std::tuple<const Lowering*, std::optional<std::uint32_t>, std::map<std::string, SharedBlob>>;

  void certify_anew(const Set& set, Source source);

  Files& files_;
  TextChanges& text_changes_;
  std::optional<Source> source_;
  std::optional<Refusal> refusal_;  // of one of the source's members
  std::optional<Model> model_;
  std::optional<ClaimJudge> claims_;
  report::Certificate certificate_;
  report::Verdict verdict_;
};

}  // namespace wai::certifier
