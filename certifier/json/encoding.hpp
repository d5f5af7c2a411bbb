#pragma once

#include <string>

#include "whg1/types.hpp"

namespace wai::json {

// All but the first start with a byte-order mark.
enum class Encoding : std::uint8_t { utf8, utf8_marked, utf16_little, utf16_big };

Encoding encoding_of(Bytes file);
std::size_t mark_length(Encoding encoding);

// A UTF-16 file as UTF-8, without its mark. Throws a Refusal.
std::string from_utf16(Bytes file);

// Valid UTF-8 text as the bytes of a file in that encoding, with its mark.
std::string encoded(std::string_view text, Encoding encoding);

}  // namespace wai::json
