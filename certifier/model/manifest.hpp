// A set.json, or one entry of an index: which files make a set, and what is claimed of it.
#pragma once

#include "bounds/profile.hpp"
#include "certifier/json/document.hpp"

namespace wai::certifier {

struct Manifest {
  std::string capability;
  std::string lowering;
  std::map<std::string, std::string> member_paths;  // by name; '\' is read as '/'
  std::optional<std::uint32_t> state_channels;
  std::optional<std::string> name;
  bool synthetic = false;
  bounds::Profile required = bounds::Profile::acc64;
  std::optional<std::string> claimed_digest;
  std::optional<std::vector<std::string>> claimed_roles;
  std::vector<std::string> notes;  // on its ignored members
};

// Each throws a Refusal with a JSON pointer.
Manifest read_manifest(const json::Value& entry);
// Its "require", or acc64.
bounds::Profile required_by(const json::Value& object);
// With '\' read as '/'.
std::string read_path(const json::Value& value);
// For JSON of no known kind: refuses it if a misspelt member kept it from being a set.json or
// index.
void refuse_misspelt_members(const json::Value& root);

struct Index {
  std::vector<json::Value> entries;  // each for read_manifest()
  bounds::Profile required;          // of each of them
  std::vector<std::string> notes;    // on its own ignored members
};

Index read_index(const json::Value& root);

}  // namespace wai::certifier
