// The public header, on top of the same path that the program takes.
#include "certifier/certify.hpp"
#include "certifier/include/wai/certify.hpp"

namespace wai {
namespace {

certifier::Set copy_of(const ParameterSet& given) {
  certifier::Set set{.capability = given.capability,
                     .lowering = given.lowering,
                     .state_channels = given.state_channels};
  for (const auto& [name, bytes] : given.members) {
    set.members.emplace(
        name, certifier::Member{name, certifier::Blob::copy_of(bytes_of(bytes),
                                                               certifier::Hashing::while_filling)});
  }
  return set;
}

}  // namespace

Certification certify(const ParameterSet& set) try {
  using bounds::Profile;
  const auto listing =
      set.sha256sum_listing ? certifier::Listing::sha256sum : certifier::Listing::space;
  auto [text, verdict] = certifier::certify(copy_of(set), listing).certificate;
  const auto& failure =
      verdict.first_failure(verdict.meets(Profile::acc64) ? Profile::acc32 : Profile::acc64);
  return {std::move(text), verdict.meets(Profile::acc32), verdict.meets(Profile::acc64),
          failure ? describe(*failure) : ""};
} catch (const Refusal& refusal) {
  const std::optional<Code>& code = refusal.code();
  throw RefusedModel(refusal.message(), code ? std::string(name_of(*code)) : "");
}

Certification certify_graph(std::string_view whg1_bytes) {
  return certify({.lowering = "whg1/1", .members = {{"graph.whg1", whg1_bytes}}});
}

std::string_view version() { return WAI_CERTIFY_VERSION; }

}  // namespace wai
