#include "certifier/disk/walk.hpp"

#include <fnmatch.h>

#include <set>

#include "certifier/system/platform.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Path path;
  std::string real;      // with no link in it
  std::string relative;  // from where the search began; empty or with a final '/'
};

struct Contents {
  std::vector<FoundPath> files;
  std::vector<Folder> folders;
  std::vector<Folder> links;
  std::optional<Refusal> refusal;
};

bool matches(std::string_view glob, const std::string& text) {
  while (glob.starts_with("./")) glob.remove_prefix(2);
  while (glob.size() > 1 && glob.ends_with('/')) glob.remove_suffix(1);
  return fnmatch(std::string(glob).c_str(), text.c_str(), 0) == 0 ||
         (glob.starts_with("**/") && matches(glob.substr(3), text));
}

class Walker {
 public:
  Walker(Depth depth, std::span<const std::string> excluded) : depth_(depth), excluded_(excluded) {}

  // Links are followed last, so that a folder is found by its own name where it has one.
  Walk run(const Folder& start) {
    Walk found;
    // A link to a folder above would bring in all that is beside the one named.
    for (Path above = start.real; above.has_relative_path();) {
      above = above.parent_path();
      seen_.insert(above.string());
    }
    seen_.erase(start.real);
    std::vector<Folder> level{start};
    std::vector<Folder> links;
    while (!level.empty()) {
      std::erase_if(level, [&](const Folder& folder) { return !seen_.insert(folder.real).second; });
      std::vector<Contents> contents(level.size());
      for_each_in_parallel(level.size(), [&](std::size_t i) { contents[i] = list(level[i]); });
      level.clear();
      for (Contents& one : contents) {
        std::ranges::move(one.files, std::back_inserter(found.files));
        std::ranges::move(one.folders, std::back_inserter(level));
        std::ranges::move(one.links, std::back_inserter(links));
        if (one.refusal) found.unreadable_folders.push_back(*one.refusal);
      }
      if (level.empty()) level.swap(links);
    }
    return found;
  }

 private:
  bool is_excluded(const Folder& folder, const std::string& name, const Path& path) const {
    return std::ranges::any_of(excluded_, [&](const std::string& glob) {
      return matches(glob, name) || matches(glob, folder.relative + name) ||
             matches(glob, path.lexically_normal().string());
    });
  }

  Contents list(const Folder& folder) const {
    Contents contents;
    std::error_code error;
    for (fs::directory_iterator entry(folder.path.empty() ? "." : folder.path, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
      std::string name = entry->path().filename().string();
      Path path = folder.path.empty() || folder.path == "." ? Path(name) : entry->path();
      if (name.starts_with(temporary_prefix) || is_excluded(folder, name, path)) continue;
      if (std::error_code ignored; !entry->is_directory(ignored)) {
        contents.files.push_back({std::move(path), folder.real, std::move(name)});
      } else if (depth_ == Depth::one_folder || name.starts_with('.')) {
        continue;
      } else if (entry->is_symlink(ignored)) {
        contents.links.push_back({path, real_path(path).string(), folder.relative + name + '/'});
      } else {
        contents.folders.push_back({path, Path(folder.real) / name, folder.relative + name + '/'});
      }
    }
    if (error) {
      contents.refusal = Refusal("the folder cannot be searched: " + error.message())
                             .in_file(folder.path.string());
    }
    std::ranges::sort(contents.files, {}, &FoundPath::name);
    std::ranges::sort(contents.folders, {}, &Folder::relative);
    std::ranges::sort(contents.links, {}, &Folder::relative);
    return contents;
  }

  Depth depth_;
  std::span<const std::string> excluded_;
  std::set<std::string> seen_;
};

}  // namespace

Walk walk(const Path& folder, Depth depth, std::span<const std::string> excluded) {
  return Walker(depth, excluded).run({folder, real_path(folder).string(), ""});
}

}  // namespace wai::certifier
