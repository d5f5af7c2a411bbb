#include "certifier/lower/network.hpp"
#include "certifier/lower/range_check.hpp"

namespace wai::certifier {

std::vector<Role> lower_wam1(const Set& set) {
  constexpr std::int64_t full_scale = 32767;
  const Member& member = member_named(set, "model.wam");
  const Network network = read_network(member, NetworkFormat::wam1);
  whg1::GraphBuilder graph = net(network);

  const ScalarId samples = graph.scalar({1, whg1::size_cap});
  const TensorId cropped =
      graph.then(whg1::Crop{.top = 0, .left = 0, .height = 1, .width = samples});
  const std::int64_t half = std::int64_t{1} << (network.fraction_bits - 1);
  graph.set_policy(cropped, whg1::Policy::check,
                   {all_64_bits.lo / full_scale, (all_64_bits.hi - half) / full_scale});
  add_output_scale(network, full_scale, graph);
  graph.then(whg1::Clamp{{-32768, 32767}});
  return {role_from("g_s", member, std::move(graph).finish())};
}

}  // namespace wai::certifier
