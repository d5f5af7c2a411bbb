// The encoding of a text file, which its byte-order mark alone decides.
#pragma once

#include "certifier/bytes/blob.hpp"

namespace wai::json {

// All but the first start with a mark.
enum class Encoding : std::uint8_t { utf8, utf8_marked, utf16_little, utf16_big };

struct Text {
  Encoding encoding;
  certifier::SharedBlob storage;
  std::string_view utf8;  // without the mark; it ends where the storage does
};

// Throws a Refusal for UTF-16 that is not valid.
Text decoded(certifier::SharedBlob file);

// The bytes of a file with this text, which is valid UTF-8.
std::string encoded(std::string_view text, Encoding encoding);

// The start of a file that may be no text at all, without white space before it. What cannot be
// decoded is left out.
std::string start_of_text(Bytes file);

}  // namespace wai::json
