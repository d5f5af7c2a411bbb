// --update: rewrites what is stale and writes what is missing.
#pragma once

#include "certifier/check/pairing.hpp"

namespace wai::certifier {

struct Updates {
  std::vector<std::string> worse{};    // a sentence for each verdict that got worse
  std::vector<std::string> changes{};  // one for each file
  std::vector<report::Finding> refused{};
};

// Writes only inside the folders that the options name, each file whole or not at all.
Updates update(const Inventory& inventory, const std::vector<Pair>& pairs,
               const CheckOptions& options, Examiner& examiner);

}  // namespace wai::certifier
