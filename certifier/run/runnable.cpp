#include "certifier/run/runnable.hpp"

#include <fmt/core.h>

#include "whg1/refusal.hpp"

namespace wai::certifier {

std::vector<bounds::Profile> admit(const whg1::LoadedGraph& loaded) {
  using bounds::Profile;
  const bounds::GraphBounds bounded = bounds::bound_graph(loaded);
  // Declared ranges have 64 bits, so only a node can miss acc64.
  for (NodeId id; id < bounded.nodes.end_id(); ++id.value) {
    const auto misfit = bounds::misfit(bounded.nodes[id], Profile::acc64);
    if (!misfit) continue;
    const std::string cause =
        misfit->width ? fmt::format("{} needs {} bits; {} are allowed", misfit->key,
                                    misfit->width->needed.value, misfit->width->allowed.value)
                      : "its bounds pass 2^255";
    throw Refusal(Code::model_mismatch, place_of(id, loaded.graph.nodes[id]),
                  cause + ". A graph that does not meet acc64 may not be run");
  }
  if (meets(loaded.graph, bounded, Profile::acc32)) return {Profile::acc32, Profile::acc64};
  return {Profile::acc64};
}

}  // namespace wai::certifier
