#include "certifier/line_ends.hpp"

#include <fmt/core.h>

#include "certifier/spelling.hpp"
#include "whg1/refusal.hpp"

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

// Each member of a small set is also tried alone, since an editor touches one file at a time.
constexpr std::size_t most_tried_alone = 16;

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

// In UTF-8 and without its mark, if it has one.
std::string unmarked(const Blob& file) try {
  const json::Encoding encoding = json::encoding_of(file.bytes());
  if (encoding > json::Encoding::utf8_marked) return json::from_utf16(file.bytes());
  return std::string(file.text().substr(json::mark_length(encoding)));
} catch (const Refusal&) {
  return std::string(file.text());
}

}  // namespace

std::vector<std::string> LineEndHints::digests_of(const Blob& member) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = known_.try_emplace(member.sha256(), changes.size(), member.sha256());
  const bool is_marked = json::encoding_of(member.bytes()) != json::Encoding::utf8;
  const bool is_text =
      is_marked || member.text().substr(0, 8000).find('\0') == std::string_view::npos;
  if (!is_new || !is_text) return known->second;
  const std::string plain = is_marked ? unmarked(member) : "";
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const Change& change = changes.at(i);
    if (!change.drops_mark) {
      known->second[i] = digest_after(change, member.text());
    } else if (is_marked) {
      known->second[i] = digest_after(change, plain);
    } else if (!change.line_end.empty()) {
      known->second[i] = known->second[change.line_end == changes[0].line_end ? 0 : 1];
    }
  }
  return known->second;
}

std::string LineEndHints::for_digest(const Set& set, std::string_view digest) {
  std::map<std::string_view, std::vector<std::string>> changed;
  std::vector<std::optional<std::string_view>> choices;  // one member, or else all
  for (const auto& [name, member] : set.members) {
    changed.emplace(name, digests_of(*member.blob));
    if (set.members.size() <= most_tried_alone) choices.emplace_back(name);
  }
  choices.emplace_back();
  for (const auto& chosen : choices) {
    for (std::size_t i = 0; i < changes.size(); ++i) {
      std::map<std::string_view, std::string> digests;
      for (const auto& [name, member] : set.members) {
        digests.emplace(
            name, chosen.value_or(name) == name ? changed.at(name)[i] : member.blob->sha256());
      }
      const auto gives_it = [&](Listing listing) {
        return set_digest(digests, listing) == lower_case(digest);
      };
      if (!std::ranges::any_of(listings, gives_it)) continue;
      return fmt::format(
          "; the digest would hold for {} {}, so Git or an editor changed the bytes: restore "
          "them, and mark the members -text in .gitattributes",
          chosen.value_or("the members"), changes.at(i).words);
    }
  }
  return "";
}

}  // namespace wai::certifier
