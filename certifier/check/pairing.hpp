// Which certificate belongs to which model.
#pragma once

#include "certifier/check/examiner.hpp"

namespace wai::certifier {

// One of the two may be null. Both point into the inventory.
struct Pair {
  FoundModel* model = nullptr;
  FoundCertificate* certificate = nullptr;
};

// All that is to be judged, examined and in a fixed order. Pairing decides only what is compared,
// so a wrong pair can fail and never hold. Throws a Refusal if --set finds no certificate to go
// with.
std::vector<Pair> pair_up(Inventory& inventory, Examiner& examiner);

}  // namespace wai::certifier
