// set/ has a parameter set in memory, its digest, and the graphs that it lowers to, which are
// called its roles. kinds.hpp tells what a file is, ignored.hpp which of its members nothing
// reads, and foreign.hpp has an imported model.
// Start here.
#pragma once

#include "certifier/set/foreign.hpp"
#include "certifier/set/kinds.hpp"
#include "whg1/load.hpp"

namespace wai::certifier {

struct Set {
  std::string file{};  // for messages
  std::string capability{};
  std::string lowering{};
  std::optional<std::uint32_t> state_channels{};       // world/1's c
  std::map<std::string, File, std::less<>> members{};  // by name, in bytewise order
  bool is_foreign = false;                             // its one member is a file of another format
  std::vector<std::string> notes{};                    // on the ignored members of its set.json
  std::map<std::string, SharedBlob>
      external{};  // the further files of a foreign model, by location
};

// What separates a digest from a name in the listing of a set with several members. The last two
// differ only for a name with a backslash, which sha256sum escapes.
enum class Listing : std::uint8_t { space, sha256sum, two_spaces };

constexpr std::array<Listing, 3> listings{Listing::space, Listing::sha256sum, Listing::two_spaces};
constexpr std::array<std::string_view, 3> listing_names{"space", "sha256sum", "two-spaces"};

inline std::string_view name_of(Listing listing) {
  return listing_names.at(static_cast<std::size_t>(listing));
}

// A set's digest (SPEC §3.1) in each listing.
class SetDigests {
 public:
  // From each member's digest, by name.
  explicit SetDigests(const std::map<std::string_view, std::string>& members);
  // It waits for the members' digests.
  static SetDigests of(const Set& set);

  const std::string& operator[](Listing listing) const {
    return digests_.at(static_cast<std::size_t>(listing));
  }
  // The listing that gives this digest, which may be in either case.
  std::optional<Listing> listing_of(std::string_view digest) const;
  bool depends_on_listing() const { return digests_.front() != digests_.back(); }

 private:
  std::array<std::string, listings.size()> digests_;
};

// Each throws a Refusal if the text cannot stand in a certificate or a listing.
void check_capability(std::string_view capability);
void check_member_name(std::string_view name);

struct Role {
  std::string name;
  std::string file;                           // the member that it comes from, for messages
  whg1::Pieces bytes;                         // keeps alive all that it borrows
  SharedBlob verbatim{};                      // set when the graph is a member as it stands
  std::shared_ptr<const Foreign> imported{};  // then `bytes` are its graph, expanded
  std::vector<std::string> notes{};           // on the ignored members of its file

  // Names the file, and says so when a place is in the lowered graph and not in that file.
  Refusal locate(const Refusal& refusal) const;
  // Load steps 1-7. The result views this role's bytes.
  whg1::LoadedGraph load_bytes() const;
  // The graph that is explained, audited and run.
  whg1::LoadedGraph load() const { return imported ? imported->loaded : load_bytes(); }
};

}  // namespace wai::certifier
