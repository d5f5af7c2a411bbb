#include "certifier/set/set.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

void check_plain_text(std::string_view what, std::string_view text) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7F; };
  if (std::ranges::any_of(text, is_control)) {
    throw Refusal(
        fmt::format("the {} \"{}\" holds a control character", what, report::shortened(text)));
  }
  if (report::find_invalid_utf8(text) != std::string_view::npos) {
    throw Refusal(fmt::format("the {} is not valid UTF-8", what));
  }
}

}  // namespace

SetDigests::SetDigests(const std::map<std::string_view, std::string>& members) {
  const auto digest_in = [&](Listing listing) {
    if (members.size() == 1) return members.begin()->second;
    std::string lines;
    for (const auto& [name, digest] : members) {
      const std::string written =
          listing == Listing::sha256sum ? report::replaced(name, "\\", "\\\\") : std::string(name);
      lines += fmt::format("{}{}{}{}\n", written == name ? "" : "\\", digest,
                           listing == Listing::space ? " " : "  ", written);
    }
    return sha256(bytes_of(lines));
  };
  std::ranges::transform(listings, digests_.begin(), digest_in);
}

SetDigests SetDigests::of(const Set& set) {
  std::map<std::string_view, std::string> digests;
  for (const auto& [name, member] : set.members) digests.emplace(name, member.blob->sha256());
  if (set.external.empty()) return SetDigests(digests);
  std::string lines = digests.begin()->second + '\n';
  for (const auto& [location, blob] : set.external) lines += blob->sha256() + '\n';
  digests.begin()->second = sha256(bytes_of(lines));
  return SetDigests(digests);
}

std::optional<Listing> SetDigests::listing_of(std::string_view digest) const {
  for (const Listing listing : listings) {
    if ((*this)[listing] == report::lower_case(digest)) return listing;
  }
  return std::nullopt;
}

void check_capability(std::string_view capability) { check_plain_text("capability", capability); }

void check_member_name(std::string_view name) {
  check_plain_text("member name", name);
  // Otherwise one listing could be read as the other.
  if (name.starts_with(' ')) {
    throw Refusal(
        fmt::format("the member name \"{}\" starts with a space", report::shortened(name)));
  }
}

Refusal Role::locate(const Refusal& refusal) const {
  return (verbatim ? refusal : refusal.within("lowered graph " + name)).in_file(file);
}

whg1::LoadedGraph Role::load_bytes() const try {
  return whg1::load_graph(bytes);
} catch (const Refusal& refusal) {
  throw locate(refusal);
}

}  // namespace wai::certifier
