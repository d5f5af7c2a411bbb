#include "certifier/check/revision.hpp"

namespace wai::certifier {

Revision::Revision(const Path& top, const std::string& name) : repository_(top) {
  const Repository::Tree tree = repository_.tree_at(name);
  for (const auto& [path, object] : tree.files) files_.emplace(top / path, object);
  std::vector<std::string> objects;
  for (const auto& [path, object] : tree.links) objects.push_back(object);
  auto link = tree.links.begin();
  for (const SharedBlob& target : repository_.read(objects)) {
    const Path place = top / (link++)->first;
    if (target) links_.emplace(place, place.parent_path() / target->text());
  }
}

std::optional<Path> Revision::find(Path place) const {
  constexpr int most_links = 40;
  for (int i = 0; i < most_links && !files_.contains(place); ++i) {
    Path link = place;
    while (link.has_relative_path() && !links_.contains(link)) link = link.parent_path();
    if (!links_.contains(link)) break;
    place = absolute_path(links_.at(link) / place.lexically_relative(link));
  }
  return files_.contains(place) ? std::optional(place) : std::nullopt;
}

std::vector<File> Revision::read(std::span<const Path> places) const {
  std::vector<std::string> objects;
  for (const Path& place : places) objects.push_back(files_.at(place));
  std::vector<File> files;
  for (const SharedBlob& blob : repository_.read(objects))
    files.push_back({shown_path(places[files.size()]), blob});
  return files;
}

}  // namespace wai::certifier
