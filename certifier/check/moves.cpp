#include "certifier/check/moves.hpp"

namespace wai::certifier {
namespace {

// Two sides with the same text have that sign in common. An empty text is no sign.
using Sign = std::string (*)(const Side&);

std::string digest_of(const Side& side) {
  return side.certificate ? side.certificate->set_digest : "";
}

// "decoder", of decoder.cert.json or decoder/cert.json, after so many of its folders.
template <std::size_t Folders>
std::string name_of(const Side& side) {
  if (!side.certificate && kind_by_name(side.place.filename().native()) != FileKind::certificate)
    return "";
  Path rest = side.place.filename() == "cert.json"
                  ? side.place.parent_path()
                  : side.place.parent_path() / side.place.stem().stem();
  std::string name;
  for (std::size_t i = 0; i <= Folders; ++i, rest = rest.parent_path())
    name += rest.filename().string() + '/';
  return name;
}

std::string folder_of(const Side& side) {
  return side.certificate && (side.pair == nullptr || side.model_stayed)
             ? side.place.parent_path().string()
             : "";
}

std::string operators_of(const Side& side) {
  if (!side.certificate) return "";
  std::string text = side.certificate->lowering + '\n' + side.certificate->capability;
  for (const report::CertifiedRole& role : side.certificate->roles) {
    text += '\n';
    for (const bounds::NodeBounds& node : role.graph->nodes) text.append(node.info().name) += ' ';
  }
  return text;
}

constexpr auto signs = std::to_array<Sign>(
    {digest_of, name_of<3>, name_of<2>, name_of<1>, name_of<0>, folder_of, operators_of});

// Those that meet most come first.
std::map<std::string, std::vector<Side*>> by_sign(std::span<Side* const> sides, Sign sign) {
  std::multimap<std::pair<bool, bounds::Profile>, Side*> by_profile;
  for (Side* side : sides) {
    if (side->counterpart != nullptr) continue;
    const auto best = side->certificate ? verdict_of(*side->certificate).best() : std::nullopt;
    by_profile.emplace(std::pair(!best, best.value_or(bounds::Profile::acc64)), side);
  }
  std::map<std::string, std::vector<Side*>> groups;
  for (const auto& [profile, side] : by_profile) groups[sign(*side)].push_back(side);
  groups.erase("");
  return groups;
}

}  // namespace

void follow_moves(std::span<Side* const> gone, std::span<Side* const> unmatched) {
  for (const Sign sign : signs) {
    auto old_groups = by_sign(gone, sign);
    for (const auto& [text, current] : by_sign(unmatched, sign)) {
      const std::vector<Side*>& old = old_groups[text];
      // The best of the old against the worst of the new.
      const std::size_t count = std::min(old.size(), current.size());
      for (std::size_t i = 0; i < count; ++i) old[i]->join(*current[current.size() - count + i]);
    }
  }
}

}  // namespace wai::certifier
