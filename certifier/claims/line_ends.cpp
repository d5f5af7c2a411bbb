#include "certifier/claims/line_ends.hpp"

#include <fmt/format.h>

namespace wai::certifier {
namespace {

struct Change {
  bool drops_mark;
  std::string_view line_end;  // empty to leave them
  std::string_view words;
};

constexpr auto changes = std::to_array<Change>({
    {false, "\n", "with LF line ends"},
    {false, "\r\n", "with CRLF line ends"},
    {true, "", "without a byte-order mark"},
    {true, "\n", "without a byte-order mark and with LF line ends"},
    {true, "\r\n", "without a byte-order mark and with CRLF line ends"},
});

// Git or an editor may change only some members. Of this many, every choice is tried.
constexpr std::size_t most_tried_apart = 6;

std::string digest_after(const Change& change, std::string_view text) {
  Sha256 hash;
  while (!change.line_end.empty() && text.find('\n') != text.npos) {
    const std::string_view line = text.substr(0, text.find('\n'));
    hash.add(bytes_of(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))));
    hash.add(bytes_of(change.line_end));
    text.remove_prefix(line.size() + 1);
  }
  hash.add(bytes_of(text));
  return std::move(hash).finish();
}

json::Text text_in(const SharedBlob& file) try {
  return json::decoded(file);
} catch (const Refusal&) {
  return {json::Encoding::utf8, file, file->text()};
}

}  // namespace

std::vector<std::string> TextChanges::digests_of(const SharedBlob& member) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] =
      known_.try_emplace(member->sha256(), changes.size(), member->sha256());
  if (!is_new) return known->second;
  const json::Text text = text_in(member);
  const bool is_marked = text.encoding != json::Encoding::utf8;
  // As Git tells text from binary.
  if (!is_marked && text.utf8.substr(0, 8000).find('\0') != std::string_view::npos)
    return known->second;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const Change& change = changes.at(i);
    known->second[i] = digest_after(change, change.drops_mark ? text.utf8 : member->text());
  }
  return known->second;
}

std::optional<TextChange> TextChanges::find(const Set& set, std::string_view digest) {
  if (!is_digest(digest) || SetDigests::of(set).listing_of(digest)) return std::nullopt;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    std::map<std::string_view, std::string> stored;
    std::vector<std::pair<std::string_view, std::string>> changed;
    for (const auto& [name, member] : set.members) {
      stored.emplace(name, member.blob->sha256());
      if (std::string other = digests_of(member.blob)[i]; other != stored.at(name))
        changed.emplace_back(name, std::move(other));
    }
    // A set bit leaves that member as it is stored.
    const std::size_t choices = changed.size() <= most_tried_apart ? (1U << changed.size()) - 1 : 1;
    for (std::size_t kept = 0; kept < choices; ++kept) {
      std::map<std::string_view, std::string> digests = stored;
      std::vector<std::string_view> names;
      for (std::size_t j = 0; j < changed.size(); ++j) {
        if (j >= most_tried_apart || (kept >> j & 1U) == 0)
          digests[names.emplace_back(changed[j].first)] = changed[j].second;
      }
      if (!SetDigests(digests).listing_of(digest)) continue;
      return TextChange{
          fmt::format("; the digest would hold for {} {}, so Git or an editor changed the bytes: "
                      "restore them, and mark the members -text in .gitattributes",
                      names.size() == 1 ? names.front() : "the members", changes.at(i).words),
          !changes.at(i).line_end.empty()};
    }
  }
  return std::nullopt;
}

}  // namespace wai::certifier
