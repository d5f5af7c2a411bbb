#include "certifier/audit/built_in.hpp"

#include <fmt/core.h>

#include "certifier/recognise.hpp"
#include "certifier/spelling.hpp"
#include "report/printable.hpp"
#include "whg1/refusal.hpp"

namespace wai::audit {
namespace {

constexpr auto target_files = std::to_array<TargetFile>({
#include "built_in_targets.inc"
});

const TargetFile* find_built_in(std::string_view name) {
  const auto* found = std::ranges::find(target_files, name, &TargetFile::name);
  return found == target_files.end() ? nullptr : found;
}

[[noreturn]] void refuse_name(std::string_view name, std::string_view what) {
  std::vector<std::string_view> names;
  std::ranges::transform(target_files, std::back_inserter(names), &TargetFile::name);
  const std::string hint = certifier::suggestion(name, names);
  throw Refusal(fmt::format("no {} is called \"{}\"{} Built in: {}", what,
                            report::shortened(name, 200), hint.empty() ? "." : hint,
                            certifier::listed(names)));
}

Target target_in(const certifier::SharedBlob& file, const std::string& name) try {
  const auto document = certifier::read_json(file, name);
  if (certifier::json_kind(document->root()) != certifier::JsonKind::other) {
    throw Refusal(
        "it is a model or a certificate, where a target belongs; `wai-certify targets tosa-int8` "
        "prints one");
  }
  Target target = read_target(document->root());
  if (target.name.empty()) target.name = name;
  target.sha256 = file->sha256();
  return target;
} catch (const Refusal& refusal) {
  throw refusal.in_file(name);
}

}  // namespace

std::span<const TargetFile> built_in_targets() { return target_files; }

const TargetFile& built_in_target(std::string_view name) {
  const TargetFile* file = find_built_in(name);
  if (file == nullptr) refuse_name(name, "built-in target");
  return *file;
}

Target target_of(const TargetFile& file) {
  return target_in(certifier::Blob::copy_of(bytes_of(file.text)), std::string(file.name));
}

// A built-in wins, so that a stranger's file called "acc32" cannot stand in for the profile.
Target open_target(const std::string& name_or_path, certifier::ModelFiles& files) {
  if (const TargetFile* file = find_built_in(name_or_path)) return target_of(*file);
  std::error_code error;
  const bool looks_like_path =
      name_or_path == "-" || name_or_path.find_first_of("/.") != std::string::npos;
  if (!looks_like_path && !std::filesystem::exists(name_or_path, error))
    refuse_name(name_or_path, "built-in target or file");
  const certifier::SharedBlob file = certifier::read_argument(name_or_path);
  files.note(name_or_path);
  Target target = target_in(file, certifier::argument_name(name_or_path));
  // A report names the target, and a reader must not take a changed copy for the original.
  if (const TargetFile* namesake = find_built_in(target.name);
      namesake != nullptr && namesake->text != file->text()) {
    target.name += " (not the built-in one)";
  }
  return target;
}

}  // namespace wai::audit
