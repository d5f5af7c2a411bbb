// A parsed JSON text as a flat list of values, each before its children.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "whg1/types.hpp"

namespace wai::json {

struct Tape {
  struct Entry {
    std::uint32_t begin = 0;  // offsets in the text
    std::uint32_t end = 0;
    std::uint32_t after = 0;  // the entry that follows this one and its children
    // In an object, where the key's characters begin; in an array, the element's position.
    std::uint32_t label = 0;
    std::uint32_t key_length = 0;
  };

  std::vector<Entry> entries;
  // Strings and keys that have escapes, by the offset of their first character.
  std::map<std::uint32_t, std::string> unescaped;
  // The 32-bit integers of packed arrays, by entry. Any other element is still a child entry, but
  // after the first of those, digits in quotes are packed too.
  std::map<std::uint32_t, std::span<const std::int32_t>> packed;
  // Not cleared first, so that only what gets written costs memory.
  std::unique_ptr<std::int32_t[]> packed_storage;

  // The string whose characters, between the quotes, are these bytes of `text`.
  std::string_view string_at(std::string_view text, std::uint32_t begin,
                             std::uint32_t length) const {
    const auto found = unescaped.find(begin);
    return found == unescaped.end() ? text.substr(begin, length) : std::string_view(found->second);
  }
};

// Validates all of an object or array (RFC 8259, no key twice) and throws a Refusal otherwise.
// Blob::padding zero bytes must follow `text`. Arrays under one of `packed_keys` are packed.
Tape parse(std::string_view text, std::span<const std::string_view> packed_keys);

}  // namespace wai::json
