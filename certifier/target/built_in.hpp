// The files in targets/, compiled in.
#pragma once

#include "certifier/set/kinds.hpp"

namespace wai::audit {

// In their order.
std::vector<std::string_view> built_in_names();
bool is_built_in(std::string_view name);
// Throws a Refusal that suggests the nearest name.
certifier::File built_in_target(std::string_view name);

}  // namespace wai::audit
