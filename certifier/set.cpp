#include "certifier/set.hpp"

#include <fmt/core.h>

#include "certifier/spelling.hpp"
#include "report/printable.hpp"
#include "whg1/refusal.hpp"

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

std::string_view name_of(Listing listing) {
  return listing == Listing::space ? "space" : "sha256sum";
}

std::string set_digest(const std::map<std::string_view, std::string>& member_digests,
                       Listing listing) {
  if (member_digests.size() == 1) return member_digests.begin()->second;
  std::string lines;
  for (const auto& [name, digest] : member_digests) {
    lines += fmt::format("{}{}{}\n", digest, listing == Listing::space ? " " : "  ", name);
  }
  return sha256(bytes_of(lines));
}

std::string set_digest(const Set& set, Listing listing) {
  std::map<std::string_view, std::string> digests;
  for (const auto& [name, member] : set.members) digests.emplace(name, member.blob->sha256());
  return set_digest(digests, listing);
}

std::optional<Listing> listing_of_claim(const Set& set, std::string_view claimed) {
  for (const Listing listing : listings) {
    if (set_digest(set, listing) == lower_case(claimed)) return listing;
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

Set bare_graph_set(Member graph) {
  Set set{.file = graph.file, .lowering = "whg1/1"};
  set.members.emplace("graph.whg1", std::move(graph));
  return set;
}

}  // namespace wai::certifier
