// Sets that are certified one after another, and may well name the same files.
#pragma once

#include "certifier/claims.hpp"

namespace wai::certifier {

// A set that lowers the same files in the same way as the one before it takes over that one's
// graphs, so that a short index cannot ask for hours.
class Series {
 public:
  // As certify(). The other functions are about the set that this one was last given.
  std::shared_ptr<const report::Certificate> certify(const Model& model, Listing listing);

  Listing listing() const { return certified_.listing; }
  const std::vector<Role>& roles() const { return certified_.roles; }
  const std::vector<std::string>& graph_digests();
  std::vector<report::Finding> judge_claims(const Model& model, LineEndHints& hints);

 private:
  // All that a set's graphs depend on.
  struct Source {
    std::string lowering;
    bool is_splat = false;
    std::optional<std::uint32_t> state_channels;
    std::map<std::string, SharedBlob> members;

    bool operator==(const Source&) const = default;
  };

  static Source source_of(const Set& set);
  void relabel(const Model& model, Listing listing);

  std::optional<Source> source_;
  std::optional<Refusal> refusal_;  // of one of the source's members
  Certified certified_;             // but for its certificate
  std::shared_ptr<const report::Certificate> certificate_;
  std::string capability_;
  std::vector<std::string> graph_digests_;
  CommittedGraphs committed_;
};

// The certificate that the same graphs have in a set with this capability and digest.
report::Certificate relabelled(report::Certificate certificate, std::string_view capability,
                               std::string_view set_digest);

}  // namespace wai::certifier
