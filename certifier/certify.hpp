// From a set in memory to its certificate. Nothing here touches a file.
#pragma once

#include "certifier/lower/lower.hpp"
#include "report/certificate.hpp"

namespace wai::certifier {

struct Certified {
  std::vector<Role> roles;
  Listing listing = Listing::space;
  std::string set_digest;
  report::Certificate certificate;
};

// The certificate carries `claimed_digest` if either listing gives it, and else uses `listing`.
// Throws a Refusal that names the file.
Certified certify(const Set& set, Listing listing = Listing::space,
                  const std::optional<std::string>& claimed_digest = {});

}  // namespace wai::certifier
