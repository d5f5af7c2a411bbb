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
  Walk found;
  std::vector<Folder> folders;
  std::vector<Folder> links;
};

bool matches(std::string_view glob, const std::string& text) {
  while (glob.starts_with("./")) glob.remove_prefix(2);
  while (glob.size() > 1 && glob.ends_with('/')) glob.remove_suffix(1);
  return fnmatch(std::string(glob).c_str(), text.c_str(), 0) == 0 ||
         (glob.starts_with("**/") && matches(glob.substr(3), text));
}

class Walker {
 public:
  Walker(Depth depth, const IsExcluded& is_excluded, Progress progress = {})
      : depth_(depth), is_excluded_(is_excluded), progress_(std::move(progress)) {}

  // Links are followed last, so that a folder is found by its own name where it has one.
  Walk run(const Folder& start) {
    Walk found;
    // A link to a folder above would bring in all that is beside the one named.
    std::set<std::string> outside;
    for (Path above = start.real; above.has_relative_path();) {
      above = above.parent_path();
      outside.insert(above.string());
    }
    std::set<std::pair<std::string, std::vector<bool>>> seen;
    std::vector<Folder> level{start};
    std::vector<Folder> links;
    while (!level.empty()) {
      std::erase_if(level, [&](const Folder& folder) {
        return outside.contains(folder.real) ||
               !seen.emplace(folder.real, progress_ ? progress_(folder.path) : std::vector<bool>())
                    .second;
      });
      std::vector<Contents> contents(level.size());
      for_each_in_parallel(level.size(), [&](std::size_t i) { contents[i] = list(level[i]); });
      level.clear();
      for (Contents& one : contents) {
        append(found.files, std::move(one.found.files));
        append(found.dangling_links, std::move(one.found.dangling_links));
        append(found.temporary_files, std::move(one.found.temporary_files));
        append(found.unreadable_folders, std::move(one.found.unreadable_folders));
        append(level, std::move(one.folders));
        append(links, std::move(one.links));
      }
      if (level.empty()) level.swap(links);
    }
    return found;
  }

 private:
  Contents list(const Folder& folder) const {
    Contents contents;
    std::error_code error;
    for (fs::directory_iterator entry(folder.path.empty() ? "." : folder.path, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
      std::string name = entry->path().filename().string();
      Path path = folder.path.empty() || folder.path == "." ? Path(name) : entry->path();
      if (is_excluded_ && is_excluded_(path, folder.relative + name)) continue;
      if (std::error_code ignored; !entry->is_directory(ignored)) {
        const FoundPath file{std::move(path), folder.real, std::move(name)};
        if (entry->is_symlink(ignored) && !entry->exists(ignored))
          contents.found.dangling_links.push_back(file);
        (file.name.starts_with(temporary_prefix) ? contents.found.temporary_files
                                                 : contents.found.files)
            .push_back(file);
      } else if (depth_ == Depth::one_folder || (name.starts_with('.') && !progress_)) {
        continue;
      } else if (entry->is_symlink(ignored)) {
        contents.links.push_back({path, real_path(path).string(), folder.relative + name + '/'});
      } else {
        contents.folders.push_back({path, Path(folder.real) / name, folder.relative + name + '/'});
      }
    }
    if (error) {
      const Path real = folder.real;
      contents.found.unreadable_folders.emplace_back(
          FoundPath{folder.path, real.parent_path(), real.filename()},
          Refusal("the folder cannot be searched: " + error.message())
              .in_file(folder.path.string()));
    }
    for (auto* files :
         {&contents.found.files, &contents.found.dangling_links, &contents.found.temporary_files})
      std::ranges::sort(*files, {}, &FoundPath::name);
    std::ranges::sort(contents.folders, {}, &Folder::relative);
    std::ranges::sort(contents.links, {}, &Folder::relative);
    return contents;
  }

  Depth depth_;
  const IsExcluded& is_excluded_;
  Progress progress_;
};

}  // namespace

bool is_excluded_by(std::string_view glob, const std::string& path) {
  return matches(glob, path) || (glob.starts_with('/') && matches(glob, '/' + path)) ||
         matches(glob, path.substr(path.rfind('/') + 1));
}

Walk walk(const Path& folder, Depth depth, const IsExcluded& is_excluded) {
  return Walker(depth, is_excluded).run({folder, real_path(folder).string(), ""});
}

Walk walk_for_pattern(const Path& folder, const Progress& progress, const IsExcluded& is_excluded) {
  return Walker(Depth::all_below, is_excluded, progress)
      .run({folder, real_path(folder).string(), ""});
}

}  // namespace wai::certifier
