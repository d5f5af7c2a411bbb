#include "certifier/model.hpp"

#include <fmt/core.h>

#include "certifier/lower/lower.hpp"

namespace wai::certifier {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_hashed_at_once = 4;

// In JSON, "weights\new.whm" is valid, and holds a line break.
std::string backslash_hint(std::string_view path) {
  const bool escaped = path.find_first_of("\b\f\n\r\t") != std::string_view::npos;
  return escaped ? "; a backslash in the path was read as an escape, so write / or \\\\" : "";
}

Path manifest_in(const Path& folder) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(folder / "set.json", error))) return folder / "set.json";
  std::vector<Path> found;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->path().filename().string().ends_with(".set.json")) found.push_back(entry->path());
  }
  if (found.size() == 1) return found.front();
  throw Refusal("the folder holds no set.json; name a set.json or a WHG1 file")
      .in_file(folder.string());
}

Set lone_member_set(const NamedFile& file, std::string lowering, std::string member,
                    const std::optional<std::string>& capability) {
  if (!capability) {
    throw Refusal(fmt::format(
        "a lone member of {} does not say its capability; give --capability{}, or name the "
        "set.json",
        lowering, lowering == "whm1/1" ? fmt::format(" {}", splat_capability) : " NAME"));
  }
  Set set{.file = file.name, .capability = *capability, .lowering = std::move(lowering)};
  set.members.emplace(std::move(member), Member{file.name, file.blob, file.document});
  return set;
}

[[noreturn]] void refuse_as_no_model(const NamedFile& file) {
  if (file.is(JsonKind::certificate)) {
    throw Refusal(
        "it is a certificate, where a model belongs; name the set.json or the WHG1 file, or verify "
        "it with `wai-certify check`");
  }
  if (file.is(JsonKind::index)) {
    throw Refusal(
        "it is an index of several sets, where one model belongs; verify it with `wai-certify "
        "check`");
  }
  refuse_foreign_file(file.blob->bytes());
  if (file.document) {
    const json::Value root = file.document->root();
    refuse_foreign_json(root);
    refuse_misspelt_members(root);
    throw Refusal(
        "it is JSON, but no model: a set.json is an object with \"capability\", \"lowering\" and "
        "\"members\"");
  }
  const std::string_view bytes = file.blob->text();
  if (bytes.starts_with('W') && bytes.size() < 4) {
    throw Refusal("the file is cut off inside its magic; fetch or write it again");
  }
  throw Refusal(Code::model_mismatch, "header, byte 0",
                "the magic is not \"WHG1\", and the file is no set.json or member of a set (WHM1, "
                "WAM1, WMB1, int_synth.json) either");
}

Set set_without_manifest(const NamedFile& file, const std::optional<std::string>& capability) {
  const FileKind kind = file_kind(file.blob->bytes());
  if (kind == FileKind::whg1) {
    Set set = bare_graph_set({file.name, file.blob});
    set.capability = capability.value_or("");
    return set;
  }
  if (kind == FileKind::whm1) return lone_member_set(file, "whm1/1", "g_s.whm", capability);
  if (kind == FileKind::wam1) return lone_member_set(file, "wam1/1", "model.wam", capability);
  if (kind == FileKind::wmb1) return lone_member_set(file, "wmb1/1", "model.wmb", capability);
  if (file.is(JsonKind::int_synth)) {
    return lone_member_set(file, "int_synth/1", "int_synth.json",
                           capability.value_or("wai.neural.int_synth"));
  }
  try {
    refuse_as_no_model(file);
  } catch (const Refusal& refusal) {
    throw file.document ? refusal : refusal.with_code(Code::model_mismatch);
  }
}

}  // namespace

NamedFile read_named_file(const Path& argument, ModelFiles& files) {
  std::error_code error;
  const bool folder = argument != "-" && fs::is_directory(argument, error);
  const Path path = folder ? manifest_in(argument) : argument;
  NamedFile file{path, argument_name(path),
                 folder ? read_regular_file(path) : read_argument(path, Hashing::while_filling),
                 nullptr};
  files.note(path);
  if (file_kind(file.blob->bytes()) == FileKind::json) {
    file.document = read_json(file.blob, file.name, int_synth_packed_keys);
    // Only int_synth.json's arrays are read packed.
    if (file.document->has_packed_arrays() && !file.is(JsonKind::int_synth)) {
      file.document = read_json(file.blob, file.name);
    }
  }
  return file;
}

Model open_model(const NamedFile& file, const std::optional<std::string>& capability,
                 ModelFiles& files) try {
  if (!file.is(JsonKind::set)) return {set_without_manifest(file, capability), {}, {}};
  Manifest manifest = read_manifest(file.document->root());
  if (capability && *capability != manifest.capability) {
    throw Refusal(
        fmt::format("it has the capability \"{}\"; --capability is for a file that has none",
                    manifest.capability));
  }
  const Path folder = folder_of_manifest(file.path, manifest);
  return open_manifest(std::move(manifest), file.name, folder, files);
} catch (const Refusal& refusal) {
  throw refusal.in_file(file.name);
}

Model open_manifest(Manifest manifest, const std::string& name, const Path& folder,
                    ModelFiles& files) {
  Set set{name, manifest.capability, manifest.lowering, manifest.state_channels};
  std::deque<SharedBlob> hashing;
  for (const auto& [member, relative] : manifest.member_paths) {
    const Path path = folder / relative;
    try {
      set.members.emplace(member, Member{path.string(), hashing.emplace_back(files.read(path))});
    } catch (const Refusal& refusal) {
      throw Refusal({}, "/members" + json::pointer_step(member),
                    refusal.message() + backslash_hint(relative))
          .in_file(name);
    }
    // A member's hashing thread keeps its stack until it is waited for.
    if (hashing.size() > most_hashed_at_once) {
      hashing.front()->sha256();
      hashing.pop_front();
    }
  }
  return {std::move(set), std::move(manifest), folder};
}

// A pipe has no folder, so its paths start from the working one. A link's start from the file that
// it leads to, unless no member is there, as in a download cache whose every file is a link.
Path folder_of_manifest(const Path& file, const Manifest& manifest) {
  std::error_code error;
  if (file == "-" || !fs::is_regular_file(file, error)) return {};
  if (!fs::is_symlink(file, error)) return file.parent_path();
  const Path real = fs::canonical(file, error).parent_path();
  const bool members_are_there = std::ranges::any_of(
      manifest.member_paths,
      [&](const auto& member) { return fs::exists(real / member.second, error); });
  return members_are_there ? real : file.parent_path();
}

}  // namespace wai::certifier
