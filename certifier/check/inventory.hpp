// The models and certificates that a check has before it.
#pragma once

#include "certifier/check/certificate.hpp"
#include "certifier/check/identify.hpp"
#include "certifier/check/lines.hpp"
#include "certifier/manifest.hpp"

namespace wai::certifier {

// What is kept of a model once its weights are let go.
struct Recomputed {
  std::shared_ptr<const report::Certificate> certificate;
  std::string lowering;
  std::string capability;
  std::array<std::string, listings.size()> digests;
  Listing listing = Listing::space;        // that `certificate` carries
  std::optional<Listing> claimed_listing;  // if a claimed digest holds
  std::size_t graphs = 0;
  std::vector<report::Finding> claims;
};

struct FoundModel {
  Location where{};  // of the graph, the set.json or the index
  Content content = Content::graph;
  std::string subject{};
  std::optional<Refusal> damage{};
  SharedBlob blob{};  // set if it was read already

  // Of a set.json or an entry of an index.
  std::shared_ptr<const json::Document> document{};
  std::shared_ptr<const Lines> lines{};
  std::optional<json::Value> entry{};
  std::string pointer{};  // of `entry`
  Manifest manifest{};
  Path base{};  // that the manifest's paths start from

  bool is_given = false;  // by --set
  std::optional<Recomputed> recomputed{};

  // The file beside it that is its certificate by name, if there is such a name.
  std::optional<std::string> certificate_name() const;
};

struct FoundCertificate {
  Location where{};
  std::optional<Refusal> damage{};
  SharedBlob blob{};
  std::optional<CertificateLabel> label{};  // set once it has been read
};

struct Inventory {
  std::vector<FoundModel> models;
  std::vector<FoundCertificate> certificates;
  // Networks that no set reads, and that cannot be certified without a capability.
  std::vector<Location> strays;
  std::vector<Refusal> unreadable;
  std::vector<Path> fruitless;  // the PATHs that led to nothing
};

Inventory take_inventory(const CheckOptions& options);

}  // namespace wai::certifier
