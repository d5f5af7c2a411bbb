// What a lowering fixes of a certificate, whatever the set holds. Only the check of a certificate
// without its model needs this.
#pragma once

#include "report/certificate.hpp"

namespace wai::certifier {

struct FixedParameters {
  std::optional<Range> clamp{};
  std::optional<std::int64_t> multiplier{};
  std::optional<whg1::Rounding> rounding{};
  bool has_one_shift = false;
  bool lacks_pre_bias = false;
  bool lacks_post_bias = false;
};

// A concat reads every tensor before it, and any other node the newest.
struct FixedNode {
  FixedParameters parameters{};
  whg1::Policy policy = whg1::Policy::derived;
};

using FixedNodes = Table<NodeId, FixedNode>;

// Each gives one entry for each node. It throws a Refusal, whose pointer starts from the graph, if
// the lowering cannot give this graph.
FixedNodes fixed_int_synth(const report::CertifiedGraph& graph);
FixedNodes fixed_jpegai(const report::CertifiedGraph& graph);
FixedNodes fixed_network(const report::CertifiedGraph& graph);
FixedNodes fixed_picture_network(const report::CertifiedGraph& graph);
FixedNodes fixed_audio_network(const report::CertifiedGraph& graph);
FixedNodes fixed_transition(const report::CertifiedGraph& graph);

}  // namespace wai::certifier
