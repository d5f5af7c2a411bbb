#include "tests/support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace wai::test {

namespace fs = std::filesystem;

Path source_folder() { return WAI_SOURCE_DIR; }
Path fixture(const Path& relative) { return source_folder() / "fixtures" / relative; }
Path shared(const Path& relative) { return source_folder().parent_path() / "shared" / relative; }

std::string read(const Path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + file.string());
  std::ostringstream content;
  content << in.rdbuf();
  return content.str();
}

void write(const Path& file, std::string_view content) {
  fs::create_directories(file.parent_path());
  std::ofstream out(file, std::ios::binary);
  if (!(out << content << std::flush)) throw std::runtime_error("cannot write " + file.string());
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream in{std::string(text)};
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries{fs::directory_iterator(folder), fs::directory_iterator()};
  std::ranges::sort(entries);
  return entries;
}

std::string from_hex(std::string_view hex) {
  const auto digit = [](char c) { return c <= '9' ? c - '0' : c - 'a' + 10; };
  std::string bytes;
  for (std::size_t i = 0; i + 1 < hex.size(); i += 2) {
    bytes += static_cast<char>(digit(hex[i]) * 16 + digit(hex[i + 1]));
  }
  return bytes;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const std::size_t at = text.find(from);
  if (at == std::string::npos) throw std::runtime_error("the text has no " + std::string(from));
  return text.replace(at, from.size(), to);
}

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "wai-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Path Scratch::copy(const Path& from, const Path& relative) const {
  if (fs::is_directory(from)) {
    for (const Path& entry : entries_of(from)) copy(entry, relative / entry.filename());
  } else {
    write(path_ / relative, read(from));
  }
  return path_ / relative;
}

}  // namespace wai::test
