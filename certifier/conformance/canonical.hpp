#pragma once

#include "certifier/json/document.hpp"

namespace wai::certifier {

// Why the document is not a vector's line in canonical JSON, if it is not.
std::optional<std::string> canonical_fault(const json::Document& line);

// An integer, written as a number or a string, in its canonical digits. Other text stays as it is.
std::string canonical_digits(const json::Value& value);

}  // namespace wai::certifier
