// Writing files whole or not at all. Each function throws a Refusal that names the file.
#pragma once

#include "certifier/files/read.hpp"

namespace wai::certifier {

void write_standard_output(std::string_view text);

// Writes a file that the user named, so links are followed, and a device or pipe is written into.
// Refuses to replace one of `inputs`.
void write_file(const Path& path, const whg1::Pieces& content, const ModelFiles& inputs);

// Refuses a path, taken from some file's content, that could lead out of a folder.
void check_stays_inside(const Path& folder, const Path& relative);

// Writes `relative`, a path taken from some file's content, below a folder that the user named.
// It makes missing folders, follows no link below `folder`, and refuses to change one of `inputs`.
void write_inside(const Path& folder, const Path& relative, const whg1::Pieces& content,
                  const ModelFiles& inputs);

}  // namespace wai::certifier
