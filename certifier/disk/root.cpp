#include "certifier/disk/root.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <climits>

#include "certifier/bytes/limits.hpp"
#include "certifier/model/model.hpp"
#include "certifier/system/git.hpp"
#include "report/printable.hpp"

namespace wai::certifier {
namespace {

// Follows the path step by step, as the system would, but also through names that do not exist. It
// may not turn back from a stranger's choice of folder, since that would tell whether one exists.
bool leads_under_root(const Origin& origin, const Path& relative) {
  constexpr int most_links = 40;  // the system follows no more, so such a path is never opened
  std::string at = origin.real_folder;
  std::deque<Path> steps(relative.begin(), relative.end());
  for (int links = 0; !steps.empty() && links <= most_links;) {
    const std::string step = steps.front().string();
    steps.pop_front();
    if (step == "/") {
      at = step;
    } else if (step == "..") {
      if (!is_under(at, origin.real_root) && !is_under(origin.real_root, at) &&
          !is_under(origin.real_folder, at))
        return false;
      at.resize(std::max<std::size_t>(at.rfind('/'), 1));
    } else if (step != "." && !step.empty()) {
      const std::string next = at + (at.ends_with('/') ? "" : "/") + step;
      std::array<char, PATH_MAX> buffer;
      const ssize_t length = readlink(next.c_str(), buffer.data(), buffer.size());
      if (length < 0 && next.size() >= PATH_MAX) return false;
      if (length < 0) {
        at = next;
        continue;
      }
      const Path target(buffer.begin(), buffer.begin() + length);
      steps.insert(steps.begin(), target.begin(), target.end());
      ++links;
    }
  }
  return is_under(at, origin.real_root);
}

bool is_pipe(const Path& file) {
  std::error_code error;
  return file == "-" || !is_regular_file(file, error);
}

// `holder` is the real folder in which to look for a Git work tree. A pipe has none.
Origin with_root(Origin origin, const std::optional<Path>& holder, const RootChoice& choice) {
  if (choice.given) {
    origin.real_root = real_path(*choice.given).string();
  } else if (const auto top = holder ? top_of_work_tree(*holder) : std::nullopt) {
    origin.real_root = top->string();
  } else {
    origin.real_root = origin.real_folder;
    for (const std::string& searched : choice.searched) {
      if (is_under(origin.real_root, searched)) origin.real_root = searched;
    }
  }
  return origin;
}

std::optional<Path> above_conformance_folder(Path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "ops-conformance") return folder.parent_path();
  }
  return std::nullopt;
}

}  // namespace

// A pipe has no folder, so its paths start from the working one. A link's start from the file that
// it leads to, unless no member is there, as in a download cache whose every file is a link.
Origin origin_of_set(const Path& file, const Path& real_folder, const Manifest& manifest,
                     const RootChoice& root) {
  const std::string name = argument_name(file);
  if (is_pipe(file)) return with_root({name, "", real_path("")}, std::nullopt, root);
  if (std::error_code error; is_symlink(file, error)) {
    const Path folder = real_path(file).parent_path();
    Origin behind = with_root({name, folder, folder}, folder, root);
    for (const auto& [member, path] : manifest.member_paths) {
      if (leads_under_root(behind, path) && exists(behind.folder / path, error)) return behind;
    }
  }
  return with_root({name, file.parent_path(), real_folder}, real_folder, root);
}

Origin origin_of_index(const Path& file, const RootChoice& root) {
  const Path own = is_pipe(file) ? "" : file.parent_path();
  const auto holder = is_pipe(file) ? std::nullopt : std::optional(real_path(own));
  std::optional<Path> folder = root.given;
  if (!folder && holder) folder = above_conformance_folder(own.lexically_normal());
  if (!folder && holder) folder = above_conformance_folder(*holder);
  return with_root({argument_name(file), folder.value_or(own), real_path(folder.value_or(own))},
                   holder, root);
}

Path path_of_external(const Path& model, std::string_view location) {
  if (is_pipe(model)) refuse_external(location);
  const std::string folder = real_path(model.parent_path());
  if (location.find('\0') != std::string_view::npos || location.size() > limits::name_bytes ||
      !leads_under_root({"", "", folder, folder}, location))
    throw Refusal(
        "that leads outside the model's folder, so it is not opened; put the data itself beside "
        "the model");
  return model.parent_path() / location;
}

ListedSet::ListedSet(Manifest manifest, Origin origin, std::string pointer, Files& files)
    : manifest_(std::move(manifest)), origin_(std::move(origin)), pointer_(std::move(pointer)) {
  const auto accept = [&](const std::string& path, const std::string& place, Files::Input input) {
    if (leads_under_root(origin_, path)) return files.protect(origin_.folder / path, input);
    throw Refusal(fmt::format("the path {} leads outside {}, so it is not opened; if you trust it, "
                              "name a folder that holds it with --root DIR",
                              report::shortened(path, 200), origin_.real_root))
        .at(pointer_ + place)
        .in_file(origin_.file);
  };
  for (const auto& [member, path] : manifest_.member_paths)
    accept(path, "/members" + json::pointer_step(member), Files::Input::model);
  for (std::size_t i = 0; manifest_.claimed_roles && i < manifest_.claimed_roles->size(); ++i)
    accept(manifest_.claimed_roles->at(i), fmt::format("/roles/{}", i), Files::Input::other);
}

}  // namespace wai::certifier
