#include "certifier/disk/open.hpp"

#include <fmt/format.h>

#include "certifier/disk/walk.hpp"
#include "certifier/model/model.hpp"
#include "certifier/target/built_in.hpp"

namespace wai::certifier {
namespace {

constexpr std::size_t most_hashed_at_once = 4;

// In JSON, "weights\new.whm" is valid, and holds a line break.
std::string backslash_hint(std::string_view path) {
  const bool escaped = path.find_first_of("\b\f\n\r\t") != std::string_view::npos;
  return escaped ? "; a backslash in the path was read as an escape, so write / or \\\\" : "";
}

}  // namespace

Path file_meant_by(const Path& argument) {
  if (std::error_code error; argument == "-" || !is_directory(argument, error)) return argument;
  if (is_there(argument / "set.json")) return argument / "set.json";
  std::vector<FoundPath> found = walk(argument, Depth::one_folder).files;
  std::erase_if(found, [](const FoundPath& file) { return !file.name.ends_with(".set.json"); });
  if (found.size() == 1) return argument / found.front().name;
  throw Refusal(
      "the folder holds no set.json; name a .tflite or .onnx file, a WHG1 file or a set.json")
      .in_file(argument.string());
}

NamedFile read_named_file(const Path& argument, Files& files) {
  const Path path = file_meant_by(argument);
  return {path, recognised(path == argument ? files.read_argument(path, Hashing::while_filling)
                                            : files.read(path))};
}

Set open_lone_file(const NamedFile& file, const std::optional<std::string>& capability,
                   Files& files) {
  return set_of_lone_file(file.content, capability, [&](std::string_view location) {
    const Path path = path_of_external(file.path, location);
    try {
      return files.read_model(path).blob;
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.detail() + "; the data must lie beside the model, under that name");
    }
  });
}

OpenedSet open_set(const NamedFile& file, const std::optional<std::string>& capability,
                   const RootChoice& root, Files& files) try {
  if (capability && is_foreign(file.content.kind()))
    throw Refusal("a .tflite or .onnx model has no capability; leave out --capability");
  if (file.content.kind() != FileKind::set) return {open_lone_file(file, capability, files), {}};
  const Manifest manifest = read_manifest(file.content.document->root());
  if (capability && *capability != manifest.capability) {
    throw Refusal(
        fmt::format("it has the capability \"{}\"; --capability is for a file that has none",
                    manifest.capability));
  }
  const Origin origin =
      origin_of_set(file.path, real_path(file.path.parent_path()), manifest, root);
  return open_set(ListedSet(manifest, origin, "", files), files);
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.content.name);
}

OpenedSet open_set(const ListedSet& listed, Files& files) {
  const Manifest& manifest = listed.manifest();
  Set set{listed.file(), manifest.capability, manifest.lowering, manifest.state_channels};
  set.notes = manifest.notes;
  std::deque<SharedBlob> hashing;
  for (const auto& [member, relative] : manifest.member_paths) {
    try {
      hashing.push_back((set.members[member] = files.read_model(listed.folder() / relative)).blob);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.message() + backslash_hint(relative))
          .at(listed.pointer() + "/members" + json::pointer_step(member))
          .in_file(listed.file());
    }
    // A member's hashing thread keeps its stack until it is waited for.
    if (hashing.size() > most_hashed_at_once) {
      hashing.front()->sha256();
      hashing.pop_front();
    }
  }
  return {std::move(set), listed};
}

audit::Target open_target(const std::string& name_or_path, Files& files) {
  const bool is_built_in = audit::is_built_in(name_or_path);
  // Either guess could judge a model against the wrong target.
  if (std::error_code error;
      is_built_in && is_there(name_or_path) && !is_directory(Path(name_or_path), error)) {
    throw Refusal(
        fmt::format("\"{0}\" is both a built-in target and a file in the working folder; write "
                    "./{0} for the file, or move the file to use the built-in one",
                    name_or_path));
  }
  const bool is_path = name_or_path == "-" ||
                       name_or_path.find_first_of("/.") != std::string::npos ||
                       is_there(name_or_path);
  if (!is_path || is_built_in) return audit::read_target(audit::built_in_target(name_or_path));
  return audit::read_target(files.read_argument(name_or_path));
}

std::vector<audit::Target> open_targets(const std::vector<std::string>& names_or_paths,
                                        Files& files) {
  std::vector<audit::Target> targets;
  const auto add = [&](audit::Target target) {
    if (std::ranges::count(targets, target.sha256, &audit::Target::sha256) != 0) return;
    // A changed copy often keeps its name.
    const std::string name = target.name;
    for (int n = 2; std::ranges::count(targets, target.name, &audit::Target::name) != 0; ++n)
      target.name = fmt::format("{} ({})", name, n);
    targets.push_back(std::move(target));
  };
  for (const std::string& word : names_or_paths) {
    if (word != "all") {
      add(open_target(word, files));
      continue;
    }
    for (const std::string_view name : audit::built_in_names())
      add(audit::read_target(audit::built_in_target(name)));
  }
  return targets;
}

}  // namespace wai::certifier
