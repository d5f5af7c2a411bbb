#include "certifier/model/manifest.hpp"

#include <fmt/format.h>

#include "certifier/bytes/limits.hpp"
#include "certifier/lower/lower.hpp"
#include "certifier/set/ignored.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

constexpr auto known_members =
    std::to_array<std::string_view>({"capability", "lowering", "members", "c", "name", "synthetic",
                                     "require", "set_sha256", "roles"});
constexpr std::size_t required_members = 3;  // the first ones
constexpr std::array<std::string_view, 1> known_index_members{"sets"};

// Slips of memory, which are too far in spelling for report::near_miss().
constexpr auto other_names_of_the_digest = std::to_array<std::string_view>(
    {"set_sha", "set_sha1", "set_sha512", "set_sha256sum", "set_hash", "set_digest", "sha256_set"});

std::optional<std::string_view> meant_by(std::string_view key,
                                         std::span<const std::string_view> known) {
  if (const auto meant = report::near_miss(key, known)) return meant;
  const bool claims = std::ranges::count(known, "set_sha256") != 0;
  if (claims && std::ranges::count(other_names_of_the_digest, report::lower_case(key)) != 0)
    return "set_sha256";
  return std::nullopt;
}

[[noreturn]] void refuse_near_miss(const json::Value& member, std::string_view meant) {
  member.refuse(fmt::format(
      "this member would be ignored; did you mean \"{}\"? If not, give it a name less like that",
      meant));
}

// Further members are allowed, but a misspelt claim would silently go unchecked.
void refuse_near_misses(const json::Value& object, std::span<const std::string_view> known) {
  for (const json::Value member : object.members()) {
    if (std::ranges::count(known, member.key()) != 0) continue;
    if (const auto meant = meant_by(member.key(), known)) refuse_near_miss(member, *meant);
  }
}

std::string checked(const json::Value& place, std::string_view text, const auto& check) try {
  check(text);
  return std::string(text);
} catch (const Refusal& refusal) {
  place.refuse(refusal.reason);
}

// Messages repeat these texts.
std::string_view within_limit(const json::Value& place, std::string_view name) {
  if (name.size() > limits::name_bytes) {
    place.refuse(
        fmt::format("it is longer than this program's limit of {} bytes for a name or path",
                    limits::name_bytes));
  }
  return name;
}

std::map<std::string, std::string> read_member_paths(const json::Value& members) {
  if (const std::size_t count = members.members().count(); count > limits::members) {
    members.refuse(
        fmt::format("there are {} members; this program's limit is {}", count, limits::members));
  }
  std::map<std::string, std::string> paths;
  for (const json::Value member : members.members()) {
    paths.emplace(checked(member, within_limit(member, member.key()), check_member_name),
                  read_path(member));
  }
  return paths;
}

// A slip for any other member is refused.
std::vector<std::string> ignored_in(const json::Value& object) {
  static constexpr auto known =
      std::to_array<IgnoredMembers::Known>({{"require", "with no profile required"}});
  IgnoredMembers ignored(known);
  ignored.look_at(object);
  return ignored.notes();
}

}  // namespace

std::string read_path(const json::Value& value) {
  std::string path(within_limit(value, value.string()));
  if (path.empty() || path.find('\0') != std::string::npos) value.refuse("it is not a file's path");
  std::ranges::replace(path, '\\', '/');
  return path;
}

bounds::Profile required_by(const json::Value& object) {
  const auto required = object.find("require");
  const auto profile =
      required ? bounds::profile_named(required->string()) : bounds::Profile::acc64;
  if (!profile) required->refuse(R"(it must be "acc32" or "acc64")");
  return *profile;
}

Manifest read_manifest(const json::Value& entry) {
  refuse_near_misses(entry, known_members);
  const json::Value capability = entry.at("capability");
  const json::Value lowering = entry.at("lowering");
  Manifest manifest;
  manifest.capability = checked(capability, capability.string(), check_capability);
  manifest.lowering =
      checked(lowering, lowering.string(), [](auto name) { lowering_of(name, ""); });
  manifest.member_paths = read_member_paths(entry.at("members"));
  if (lowering_of(manifest.lowering, manifest.capability).has_state) {
    manifest.state_channels = static_cast<std::uint32_t>(
        entry.at("c").integer_or_digits({1, std::numeric_limits<std::uint32_t>::max()}));
  }
  if (const auto name = entry.find("name")) manifest.name = within_limit(*name, name->string());
  if (const auto synthetic = entry.find("synthetic")) manifest.synthetic = synthetic->boolean();
  manifest.required = required_by(entry);
  manifest.notes = ignored_in(entry);
  if (const auto digest = entry.find("set_sha256")) {
    manifest.claimed_digest = digest->string();
  } else if (const auto stand_in = entry.find("sha256")) {
    refuse_near_miss(*stand_in, "set_sha256");
  }
  if (const auto roles = entry.find("roles")) {
    std::vector<std::string>& paths = manifest.claimed_roles.emplace();
    for (const json::Value path : roles->items()) paths.push_back(read_path(path));
  }
  return manifest;
}

void refuse_misspelt_members(const json::Value& root) {
  if (!root.is(json::Kind::object)) return;
  refuse_near_misses(root, known_index_members);
  refuse_near_misses(root, std::span(known_members).first(required_members));
}

Index read_index(const json::Value& root) {
  refuse_near_misses(root, known_index_members);
  return {root.at("sets").items().list(), required_by(root), ignored_in(root)};
}

}  // namespace wai::certifier
