// A certificate (§8.5) as a value, and its one writer. What follows from other members, such as
// `bits`, `fits` and the verdict, is not stored.
#pragma once

#include "bounds/profile.hpp"

namespace wai::report {

constexpr std::string_view certificate_kind = "wai-ops/1 bounds";

struct CertifiedInput {
  TensorId tensor{};
  Range range{};
  whg1::Size max_size{};
  whg1::InputKind kind = whg1::InputKind::data;
  whg1::Policy policy = whg1::Policy::check;
};

// The node of an imported graph that a certificate's node is expanded from.
struct NodeSource {
  NodeId node{};
  whg1::SharedOrigin origin{};
};

struct CertifiedGraph {
  std::string digest{};
  std::vector<CertifiedInput> inputs{};
  Table<ScalarId, Range> scalars{};
  bounds::GraphBounds nodes{};
  // Known only where it is computed from a foreign model, and never written.
  Table<NodeId, NodeSource> sources{};

  NodeSource source_of(NodeId id) const { return sources.empty() ? NodeSource{id} : sources[id]; }
};

// The same bounds, for the nodes of the imported graph. Any other graph stays as it is.
std::shared_ptr<const CertifiedGraph> unexpanded(std::shared_ptr<const CertifiedGraph> graph);

struct CertifiedRole {
  std::string name;
  std::shared_ptr<const CertifiedGraph> graph;  // roles that name one file share it
};

struct Certificate {
  std::string capability{};
  std::string lowering{};
  std::string set_digest{};
  std::vector<CertifiedRole> roles{};
};

// The first place at which a profile is not met.
struct Failure {
  enum class Part : std::uint8_t { input, scalar, node };

  std::string graph;
  Part where;
  std::uint32_t index;
  std::string_view op;  // of a node
  bounds::Misfit misfit;
  NodeSource source{};  // of a node

  // As `explain` numbers it.
  std::optional<NodeId> node() const {
    return where == Part::node ? std::optional(source.node) : std::nullopt;
  }
};

std::string_view name_of(Failure::Part part);

struct Verdict {
  std::optional<Failure> acc32{};
  std::optional<Failure> acc64{};
  // The first tensor that a saturate policy puts past 32 bits, which the standard overlooks.
  std::optional<Failure> after_policy{};
  bool divides = false;
  bool takes_root = false;

  // As the standard has it, and the certificate says.
  const std::optional<Failure>& first_failure(bounds::Profile profile) const {
    return profile == bounds::Profile::acc32 ? acc32 : acc64;
  }
  // Why someone who requires the profile cannot rely on it.
  const std::optional<Failure>& unmet(bounds::Profile profile) const {
    return profile == bounds::Profile::acc32 && !acc32 ? after_policy : first_failure(profile);
  }
  // The strictest profile that can be relied on.
  std::optional<bounds::Profile> best() const {
    const auto* met =
        std::ranges::find_if(bounds::profiles, [&](auto profile) { return !unmet(profile); });
    return met == bounds::profiles.end() ? std::nullopt : std::optional(*met);
  }
};

Verdict verdict_of(const Certificate& certificate);

// The canonical text goes to the sink in parts, so that it need never be in memory whole.
void write_certificate(const Certificate& certificate, const Sink& sink);
std::string canonical_text(const Certificate& certificate);

}  // namespace wai::report
