#include "certifier/check/search.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <set>

#include "certifier/check/parallel.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Path path;
  std::string real;      // with no link in it
  std::string relative;  // from where the search began; empty or with a final '/'
};

struct Contents {
  std::vector<Location> files;
  std::vector<Folder> folders;
  std::vector<Folder> links;
  std::optional<Refusal> refusal;
};

std::string real_path(const Path& folder) {
  std::error_code error;
  const Path real = fs::canonical(folder.empty() ? "." : folder, error);
  return error ? folder.string() : real.string();
}

bool matches(std::string_view glob, const std::string& text) {
  while (glob.starts_with("./")) glob.remove_prefix(2);
  while (glob.size() > 1 && glob.ends_with('/')) glob.remove_suffix(1);
  return fnmatch(std::string(glob).c_str(), text.c_str(), 0) == 0 ||
         (glob.starts_with("**/") && matches(glob.substr(3), text));
}

class Searcher {
 public:
  Searcher(std::size_t argument, Scope scope, std::span<const std::string> excluded)
      : argument_(argument), scope_(scope), excluded_(excluded) {}

  // Links are followed last, so that a folder is found by its own name where it has one.
  void run(const Folder& start, Search& found) {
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
        if (one.refusal && scope_ == Scope::searched)
          found.unreadable_folders.push_back(*one.refusal);
      }
      if (level.empty()) level.swap(links);
    }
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
      if (is_excluded(folder, name, path)) continue;
      if (std::error_code ignored; !entry->is_directory(ignored)) {
        contents.files.push_back(
            {std::move(path), folder.real, std::move(name), argument_, scope_});
      } else if (scope_ == Scope::beside || name.starts_with('.')) {
        continue;
      } else if (entry->is_symlink(ignored)) {
        contents.links.push_back({path, real_path(path), folder.relative + name + '/'});
      } else {
        contents.folders.push_back({path, Path(folder.real) / name, folder.relative + name + '/'});
      }
    }
    if (error) {
      contents.refusal = Refusal("the folder cannot be searched: " + error.message())
                             .in_file(folder.path.string());
    }
    std::ranges::sort(contents.files, {}, &Location::name);
    std::ranges::sort(contents.folders, {}, &Folder::relative);
    std::ranges::sort(contents.links, {}, &Folder::relative);
    return contents;
  }

  std::size_t argument_;
  Scope scope_;
  std::span<const std::string> excluded_;
  std::set<std::string> seen_;
};

}  // namespace

Location locate_named_file(const Path& path, std::size_t argument) {
  std::error_code error;
  const bool is_pipe = path == "-" || fs::is_fifo(path, error);
  return {path, is_pipe ? fmt::format("pipe {}", path.string()) : real_path(path.parent_path()),
          is_pipe ? "" : path.filename().string(), argument, Scope::named};
}

void search_folder(const Path& folder, std::size_t argument, Scope scope,
                   std::span<const std::string> excluded, Search& found) {
  Searcher(argument, scope, excluded).run({folder, real_path(folder), ""}, found);
}

}  // namespace wai::certifier
