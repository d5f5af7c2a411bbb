// The files in targets/, compiled in.
#pragma once

#include "certifier/audit/target.hpp"
#include "certifier/files/read.hpp"

namespace wai::audit {

struct TargetFile {
  std::string_view name;
  std::string_view text;
};

// In the order of their names.
std::span<const TargetFile> built_in_targets();

// Throws a Refusal that suggests the nearest name.
const TargetFile& built_in_target(std::string_view name);

Target target_of(const TargetFile& file);

// A built-in's name, or else a file's path. Throws a Refusal that names the file.
Target open_target(const std::string& name_or_path, certifier::ModelFiles& files);

}  // namespace wai::audit
