// Changing some values of a document, and no other character of it.
#pragma once

#include "certifier/json/document.hpp"

namespace wai::json {

struct Edit {
  std::size_t offset = 0;  // in the document's text
  std::size_t length = 0;
  std::string replacement;
};

inline Edit replacing(const Value& value, std::string replacement) {
  return {value.offset(), value.raw().size(), std::move(replacement)};
}

// In UTF-8. The edits do not overlap.
std::string edited_text(const Document& document, std::vector<Edit> edits);

}  // namespace wai::json
