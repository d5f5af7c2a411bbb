#include "certifier/series.hpp"

namespace wai::certifier {

Series::Source Series::source_of(const Set& set) {
  Source source{set.lowering, set.capability == splat_capability, set.state_channels, {}};
  for (const auto& [name, member] : set.members) {
    if (lowering_reads(set.lowering, set.capability, name))
      source.members.emplace(name, member.blob);
  }
  return source;
}

std::shared_ptr<const report::Certificate> Series::certify(const Model& model, Listing listing) {
  Source source = source_of(model.set);
  if (source == source_) {
    if (refusal_) throw Refusal(*refusal_);
    relabel(model, listing);
    return certificate_;
  }
  *this = {};
  try {
    certified_ = certifier::certify(model.set, listing, model.manifest.claimed_digest);
  } catch (const Refusal& refusal) {
    if (refusal.file() != model.set.file) {
      source_ = std::move(source);
      refusal_ = refusal;
    }
    throw;
  }
  source_ = std::move(source);
  capability_ = model.set.capability;
  certificate_ = std::make_shared<const report::Certificate>(std::move(certified_.certificate));
  return certificate_;
}

void Series::relabel(const Model& model, Listing listing) {
  const Set& set = model.set;
  check_capability(set.capability);
  const auto& claimed = model.manifest.claimed_digest;
  certified_.listing = claimed ? listing_of_claim(set, *claimed).value_or(listing) : listing;
  const std::string digest = set_digest(set, certified_.listing);
  if (digest == certified_.set_digest && set.capability == capability_) return;
  certificate_ = std::make_shared<const report::Certificate>(
      relabelled(*certificate_, set.capability, digest));
  certified_.set_digest = digest;
  capability_ = set.capability;
}

const std::vector<std::string>& Series::graph_digests() {
  for (const Role& role : std::span(roles()).subspan(graph_digests_.size())) {
    graph_digests_.push_back(role.verbatim ? role.verbatim->sha256() : sha256(role.bytes));
  }
  return graph_digests_;
}

std::vector<report::Finding> Series::judge_claims(const Model& model, LineEndHints& hints) {
  return certifier::judge_claims(model, certified_, hints, committed_);
}

// A quote inside a string is escaped, so only the members themselves can match.
report::Certificate relabelled(report::Certificate certificate, std::string_view capability,
                               std::string_view set_digest) {
  constexpr std::string_view before_digest = R"(,"set_sha256":")";
  std::string& text = certificate.text;
  text.replace(text.rfind(before_digest) + before_digest.size(), set_digest.size(), set_digest);
  std::string start;
  report::JsonWriter(start).begin_object().key("capability").string(capability);
  text.replace(0, text.find(R"(,"certificate":")"), start);
  return certificate;
}

}  // namespace wai::certifier
