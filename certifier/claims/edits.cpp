#include "certifier/claims/edits.hpp"

#include "certifier/claims/claims.hpp"
#include "report/json_writer.hpp"
#include "report/spelling.hpp"

namespace wai::certifier {
namespace {

std::string with_slashes(std::string_view path) {
  std::string plain(path);
  std::ranges::replace(plain, '\\', '/');
  return plain;
}

std::string json_string(std::string_view text) {
  std::string quoted;
  report::JsonWriter(quoted).string(text);
  return quoted;
}

// A list of another length, with the old one's white space.
Edit relisting(const json::Value& list, std::span<const std::string> paths) {
  const std::string_view raw = list.raw();
  const std::vector<json::Value> old = list.items().list();
  const auto start = [&](const json::Value& item) { return item.offset() - list.offset(); };
  const auto end = [&](const json::Value& item) { return start(item) + item.raw().size(); };
  const std::string opening(old.empty() ? "[" : raw.substr(0, start(old.front())));
  const std::string between =
      old.size() < 2 ? "," + opening.substr(1)
                     : std::string(raw.substr(end(old[0]), start(old[1]) - end(old[0])));
  std::string text = opening;
  for (const std::string& path : paths)
    text += (&path == paths.data() ? "" : between) + json_string(path);
  return replacing(list, text.append(old.empty() ? "]" : raw.substr(end(old.back()))));
}

}  // namespace

std::vector<Edit> claim_edits(const json::Value& entry, std::string_view digest,
                              std::span<const std::string> role_paths) {
  std::vector<Edit> edits;
  if (const auto claim = entry.find("set_sha256");
      claim && report::lower_case(claim->string()) != digest) {
    edits.push_back(replacing(*claim, json_string(digest)));
  }
  const auto roles = entry.find("roles");
  if (!roles) return edits;
  const std::vector<json::Value> old = roles->items().list();
  if (old.size() != role_paths.size()) {
    edits.push_back(relisting(*roles, role_paths));
    return edits;
  }
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (with_slashes(old[i].string()) == role_paths[i]) continue;
    std::string path = role_paths[i];
    if (old[i].string().find('\\') != std::string_view::npos) std::ranges::replace(path, '/', '\\');
    edits.push_back(replacing(old[i], json_string(path)));
  }
  return edits;
}

std::string edited(const json::Document& document, std::vector<Edit> edits) {
  return json::encoded(edited_text(document, std::move(edits)), document.encoding());
}

std::string moved_role_path(std::string_view claimed, std::string_view digest,
                            std::string_view role) {
  if (ends_in_role(claimed, digest, role)) return std::string(claimed);
  Path place;
  Path before_digest = Path(claimed).parent_path();
  for (const Path& part : Path(claimed).parent_path()) {
    if (is_digest(part.string())) before_digest = place;
    place /= part;
  }
  return (before_digest / role_graph_path(digest, role)).string();
}

}  // namespace wai::certifier
