#include "certifier/lower/lower.hpp"

#include <fmt/core.h>

#include "certifier/limits.hpp"
#include "certifier/lower/lowerings.hpp"
#include "certifier/spelling.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

struct Lowering {
  std::string_view name;
  std::vector<Role> (*lower)(const Set&);
  std::array<std::string_view, 3> members;
};

constexpr auto lowerings = std::to_array<Lowering>({
    {"int_synth/1", lower_int_synth, {"int_synth.json"}},
    {"whm1/1", lower_whm1, {"h_s.whm", "g_s.whm"}},
    {"wam1/1", lower_wam1, {"model.wam"}},
    {"wmb1/1", lower_wmb1, {"model.wmb"}},
    {"world/1", lower_world, {"T.whm", "g_s.whm"}},
    {"jpegai-int/1", lower_jpegai, {"norm.json", "weights/hs_y.json", "weights/hs_uv.json"}},
    {"whg1/1", lower_whg1, {}},
});

const Lowering& lowering_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Lowering& lowering : lowerings) {
    if (lowering.name == name) return lowering;
    known.push_back(lowering.name);
  }
  throw Refusal(fmt::format("the lowering \"{}\" is unknown; the known ones are {}",
                            report::shortened(name), listed(known)));
}

}  // namespace

Refusal Role::blame(const Refusal& refusal) const {
  return (verbatim ? refusal : refusal.within("lowered graph " + name)).in_file(file);
}

whg1::LoadedGraph Role::load() const try {
  return whg1::load_graph(bytes);
} catch (const Refusal& refusal) {
  throw blame(refusal);
}

std::vector<Role> lower(const Set& set) try {
  check_capability(set.capability);
  for (const auto& member : set.members) check_member_name(member.first);
  return lowering_named(set.lowering).lower(set);
} catch (const Refusal& refusal) {
  throw refusal.in_file(set.file);
}

void check_lowering(std::string_view name) { lowering_named(name); }

bool lowering_reads(std::string_view lowering, std::string_view capability,
                    std::string_view member) {
  if (lowering == "whg1/1") return true;
  if (capability == splat_capability && member == "h_s.whm") return false;
  return !member.empty() && std::ranges::count(lowering_named(lowering).members, member) != 0;
}

const Member& member_named(const Set& set, std::string_view name) {
  const auto found = set.members.find(name);
  if (found == set.members.end()) {
    throw Refusal(Code::model_mismatch, "",
                  fmt::format("the member \"{}\" is missing; {} needs it", name, set.lowering));
  }
  return found->second;
}

void check_layer_count(std::size_t layers) {
  if (layers <= limits::layers) return;
  throw Refusal(
      fmt::format("the network has more layers than this program's limit of {}", limits::layers));
}

Role role_from(std::string name, const Member& member, whg1::Pieces bytes) {
  bytes.keep_alive(member.blob);
  return {std::move(name), member.file, std::move(bytes)};
}

}  // namespace wai::certifier
