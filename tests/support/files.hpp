#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wai::test {

using Path = std::filesystem::path;

Path source_folder();
Path fixture(const Path& relative);
// The reference data beside the checkout. Only the reference suite may use it.
Path shared(const Path& relative = {});

std::string read(const Path& file);
// Makes the folders that it needs.
void write(const Path& file, std::string_view content);
std::vector<std::string> lines_of(std::string_view text);
// A folder's entries, sorted.
std::vector<Path> entries_of(const Path& folder);

std::string from_hex(std::string_view hex);
// The text with the first `from` replaced. Throws if there is none.
std::string replaced(std::string text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// An empty folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const Path& path() const { return path_; }
  Path operator/(const Path& relative) const { return path_ / relative; }
  // Copies a file or a folder in, writable, and gives the copy's path.
  Path copy(const Path& from, const Path& relative) const;

 private:
  Path path_;
};

}  // namespace wai::test

// Shows the text when the part is missing.
#define CHECK_CONTAINS(text, part) \
  CHECK_MESSAGE(::wai::test::contains(text, part), std::string(text))
