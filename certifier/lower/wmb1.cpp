#include <fmt/core.h>

#include "certifier/lower/network.hpp"
#include "whg1/cursor.hpp"

namespace wai::certifier {
namespace {

// Gives read(the next section's bytes, where they start), and places a refusal in that section.
template <class Read>
auto read_section(whg1::Cursor& in, std::size_t number, const Read& read) {
  in.enter("section", number);
  const Bytes bytes = in.take("the section", in.read<std::uint32_t>("the section's length"));
  try {
    return read(bytes, in.field_offset());
  } catch (const Refusal& refusal) {
    throw refusal.within(fmt::format("section {}", number));
  }
}

std::vector<Network> read_networks(const Member& member) {
  const whg1::Pieces file(member.blob->bytes());
  whg1::Cursor in(file);
  in.magic("WMB1");
  std::vector<Network> networks;
  const auto expect_one_afrac = [&](std::int64_t afrac) {
    if (afrac != networks.front().fraction_bits) {
      throw Refusal(
          fmt::format("afrac is {}, but section 1 has {}", afrac, networks.front().fraction_bits));
    }
  };
  for (std::size_t number = 1; number <= 3; ++number) {
    read_section(in, number, [&](Bytes bytes, std::size_t start) {
      networks.push_back(read_network(bytes, NetworkFormat::whm1, start));
      expect_one_afrac(networks.back().fraction_bits);
    });
  }
  read_section(in, 4, [&](Bytes bytes, std::size_t /*start*/) {
    expect_one_afrac(json::Document(text_of(bytes)).root().at("afrac").integer());
  });
  in.expect_end();
  return networks;
}

}  // namespace

std::vector<Role> lower_wmb1(const Set& set) {
  const Member& member = member_named(set, "model.wmb");
  const std::vector<Network> networks = read_member(member, read_networks);
  return {role_from("h_s", member, net(networks[0]).finish()),
          role_from("entropy", member, net(networks[1]).finish()),
          role_from("g_s", member, net_to_rgb8(networks[2]))};
}

}  // namespace wai::certifier
