// Changing the claims of a set.json or an index, and no other byte of it.
#pragma once

#include "certifier/json/edits.hpp"

namespace wai::certifier {

using json::Edit;

// For the claims that the entry makes and that differ from these.
std::vector<Edit> claim_edits(const json::Value& entry, std::string_view digest,
                              std::span<const std::string> role_paths);

// The file's new bytes, in the encoding that it had.
std::string edited(const json::Document& document, std::vector<Edit> edits);

// Where a role graph belongs that was claimed at `claimed`: in the same place, under the new
// digest.
std::string moved_role_path(std::string_view claimed, std::string_view digest,
                            std::string_view role);

}  // namespace wai::certifier
