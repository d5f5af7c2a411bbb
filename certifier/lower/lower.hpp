// From a set to its graphs (§13).
#pragma once

#include "certifier/set.hpp"
#include "whg1/load.hpp"
#include "whg1/refusal.hpp"

namespace wai::certifier {

struct Role {
  std::string name;
  std::string file;       // the member that it comes from, for messages
  whg1::Pieces bytes;     // keeps alive all that it borrows
  SharedBlob verbatim{};  // set when the graph is a member as it stands

  // Names the file, and says so when a place is in the lowered graph and not in that file.
  Refusal blame(const Refusal& refusal) const;
  // Load steps 1-7. The result views this role's bytes.
  whg1::LoadedGraph load() const;
};

// The set's graphs in role order. Throws a Refusal that names the file.
std::vector<Role> lower(const Set& set);

// Throws a Refusal that lists the known lowerings.
void check_lowering(std::string_view name);

// Whether the set's lowering reads the member of that name.
bool lowering_reads(std::string_view lowering, std::string_view capability,
                    std::string_view member);

constexpr std::string_view splat_capability = "wai.splat.int_codec";
// The arrays of int_synth.json that go straight into 32-bit integers.
constexpr std::array<std::string_view, 2> int_synth_packed_keys{"weight", "bias"};

}  // namespace wai::certifier
