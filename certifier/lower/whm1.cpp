#include "certifier/lower/network.hpp"

namespace wai::certifier {

std::vector<Role> lower_whm1(const Set& set) {
  std::vector<Role> roles;
  if (set.capability != splat_capability) {
    const Member& hyper = member_named(set, "h_s.whm");
    roles.push_back(
        role_from("h_s", hyper, net(read_network(hyper, NetworkFormat::whm1)).finish()));
  }
  const Member& synthesis = member_named(set, "g_s.whm");
  roles.push_back(
      role_from("g_s", synthesis, net_to_rgb8(read_network(synthesis, NetworkFormat::whm1))));
  return roles;
}

}  // namespace wai::certifier
