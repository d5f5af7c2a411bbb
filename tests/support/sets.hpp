// Sets made in memory, field by field, for the tests of the lowerings.
#pragma once

#include <wai/certify.hpp>

#include "tests/support/files.hpp"

namespace wai::test {

// Each value in little-endian order, at the size of its own type.
std::string fields(const auto&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  return bytes;
}

struct OwnedSet {
  std::string lowering;
  std::map<std::string, std::string> members;
  std::string capability = "example";
  std::optional<std::uint32_t> state_channels{};

  // A folder of fixtures/corpus/sets.
  static OwnedSet from_corpus(const Path& name);

  Certification certified() const;
  // The refusal's message, or "accepted".
  std::string refusal() const;
};

}  // namespace wai::test
