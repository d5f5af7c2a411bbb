// A parameter set in memory, and its digest.
#pragma once

#include <map>

#include "certifier/json/document.hpp"

namespace wai::certifier {

struct Member {
  std::string file;  // for messages
  SharedBlob blob;
  // Set if the member had to be parsed to recognise it.
  std::shared_ptr<const json::Document> parsed{};
};

struct Set {
  std::string file{};  // for messages
  std::string capability{};
  std::string lowering{};
  std::optional<std::uint32_t> state_channels{};         // world/1's c
  std::map<std::string, Member, std::less<>> members{};  // by name, in bytewise order
};

// What separates a digest from a name in the listing of a set with several members.
enum class Listing : std::uint8_t { space, sha256sum };
constexpr std::array<Listing, 2> listings{Listing::space, Listing::sha256sum};

std::string_view name_of(Listing listing);

// SPEC §3.1. It waits for the members' digests.
std::string set_digest(const Set& set, Listing listing);
// The same from each member's digest, by name.
std::string set_digest(const std::map<std::string_view, std::string>& member_digests,
                       Listing listing);

// The listing that gives the claimed digest, which may be in either case.
std::optional<Listing> listing_of_claim(const Set& set, std::string_view claimed);

// Each throws a Refusal if the text cannot stand in a certificate or a listing.
void check_capability(std::string_view capability);
void check_member_name(std::string_view name);

// The set that a bare WHG1 file stands for.
Set bare_graph_set(Member graph);

}  // namespace wai::certifier
