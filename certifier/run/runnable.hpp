#pragma once

#include "bounds/profile.hpp"

namespace wai::certifier {

// Load step 8, which a graph must pass to be run. Gives the profiles that it meets, the stricter
// first. Throws a Refusal if the pass refuses it or it does not meet acc64.
std::vector<bounds::Profile> admit(const whg1::LoadedGraph& loaded);

}  // namespace wai::certifier
