#include "certifier/lower/lower.hpp"

#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/lower/lowerings.hpp"
#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

std::vector<Role> lower_whg1(const Set& set) {
  constexpr std::string_view suffix = ".whg1";
  if (set.members.empty())
    throw Refusal(Code::model_mismatch, "", "whg1/1 needs at least one member");
  std::vector<Role> roles;
  for (const auto& [name, member] : set.members) {
    if (name.size() <= suffix.size() || !name.ends_with(suffix)) {
      throw Refusal(
          Code::model_mismatch, "",
          fmt::format("the member \"{}\" is not named <role>.whg1", report::shortened(name)));
    }
    const auto whole = [](const File& graph) { return whg1::Pieces(graph.blob->bytes()); };
    roles.push_back(
        role_from(name.substr(0, name.size() - suffix.size()), member, read_member(member, whole)));
    roles.back().verbatim = member.blob;
  }
  return roles;
}

}  // namespace

std::span<const Lowering> lowerings() {
  const Lowering::RoleRow h_s{"h_s", fixed_network};
  const Lowering::RoleRow g_s{"g_s", fixed_picture_network};
  // clang-format off
  static const std::vector<Lowering> table{
      {"int_synth/1", lower_int_synth, {"int_synth.json"}, {{"synth", fixed_int_synth}},
       FileKind::int_synth, "wai.neural.int_synth"},
      {.name = "whm1/1", .lower = lower_whm1, .members = {"g_s.whm"}, .roles = {g_s},
       .lone_member = FileKind::whm1, .only_for = splat_capability},
      {"whm1/1", lower_whm1, {"h_s.whm", "g_s.whm"}, {h_s, g_s}},
      {"wam1/1", lower_wam1, {"model.wam"}, {{"g_s", fixed_audio_network}}, FileKind::wam1},
      {"wmb1/1", lower_wmb1, {"model.wmb"}, {h_s, {"entropy", fixed_network}, g_s}, FileKind::wmb1},
      {.name = "world/1", .lower = lower_world, .members = {"T.whm", "g_s.whm"},
       .roles = {{"T", fixed_transition}, g_s}, .has_state = true},
      {"jpegai-int/1", lower_jpegai, {"norm.json", "weights/hs_y.json", "weights/hs_uv.json"},
       {{"hs_y", fixed_jpegai}, {"hs_uv", fixed_jpegai}}},
      {"whg1/1", lower_whg1, {"graph.whg1"}, {}, FileKind::whg1, ""},
      {"tflite/1", nullptr, {"model.tflite"}, {}, FileKind::tflite, ""},
      {.name = "onnx/1", .lower = nullptr, .members = {"model.onnx"}, .roles = {},
       .lone_member = FileKind::onnx, .lone_capability = "", .claims_only_sums = true},
  };
  // clang-format on
  return table;
}

bool is_partial(const report::Certificate& certificate) {
  return lowering_of(certificate.lowering, "").is_foreign() &&
         certificate.roles.front().name == partial_role;
}

bool claims_only_sums(std::string_view lowering) {
  return lowering_of(lowering, "").claims_only_sums;
}

bool Lowering::reads(std::string_view member) const {
  return roles.empty() || std::ranges::count(members, member) != 0;
}

const Lowering& lowering_of(std::string_view name, std::string_view capability) {
  std::vector<std::string_view> known;
  for (const Lowering& row : lowerings()) {
    if (row.name == name && row.only_for.value_or(capability) == capability) return row;
    if (!row.only_for) known.push_back(row.name);
  }
  throw Refusal(fmt::format("the lowering \"{}\" is unknown; the known ones are {}",
                            report::shortened(name), report::listed(known)));
}

std::vector<Role> lower(const Set& set) try {
  check_capability(set.capability);
  for (const auto& member : set.members) check_member_name(member.first);
  const Lowering& lowering = lowering_of(set.lowering, set.capability);
  if (lowering.is_foreign())
    throw Refusal(fmt::format("{} is no lowering of a parameter set; name the model's own file",
                              set.lowering));
  return lowering.lower(set);
} catch (const Refusal& refusal) {
  throw refusal.in_file(set.file);
}

const File& member_named(const Set& set, std::string_view name) {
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

Role role_from(std::string name, const File& member, whg1::Pieces bytes) {
  bytes.keep_alive(member.blob);
  return {std::move(name), member.name, std::move(bytes)};
}

}  // namespace wai::certifier
