// Which differences show that a certificate is wrong, and which may be this program's own.
#pragma once

#include "certifier/json/document.hpp"

namespace wai::certifier {

// One step from the root of two certificates toward a difference. A side that lacks it is empty.
struct Step {
  std::string name;  // a key, or a position in decimal
  std::optional<json::Value> expected;
  std::optional<json::Value> actual;
};

// True if the standard's published certificate does not show the form of the member at `path`.
bool is_our_reading(std::span<const Step> path);

}  // namespace wai::certifier
